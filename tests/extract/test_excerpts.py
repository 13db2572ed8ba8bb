"""Reading only the parts of a page that a rule can see gives just what reading all of it does."""

import random

import pytest

from spa_crawler.extract.excerpts import Excerpt
from spa_crawler.extract.reach import reach_of
from tests.extract.pages import extractor, page_of

TAGS = "div div div p p a a b li ul td table span svg clipPath form o:p my-tag h1 pre".split()  # noqa: SIM905
ATTRIBUTES = [
    *("class=a", "class=b", "class='a b'", "class=A", "class='a\nc'", "id=x", "hidden", "type=Text", "@click=go"),
    *("href=/1", "href='2?a&amp;b'", "href", "xlink:href=/3", "title='<\"&>'", "viewBox=1", "lang=de", "data:k=1"),
]
LEAVES = [
    *("one", "two\n", "1.234", "&nbsp;é", "<br>", "<!-- c -->", "<img class=a src=i>", "<input class=b>", "</p>"),
    *("<script class=a>1<b>&</script>", "<noscript class=b><i>n</noscript>", "<link rel=Next href=/4>"),
]
RARE = [
    "<select class=a><option class=b>1<option>2</select>",
    "<input type=radio name=r checked class=a><input type=radio name=r checked>",
    "<p><template><a class=a href=/t>t</a></template>",
    "<template shadowrootmode=open><a class=b href=/s><slot></slot></a></template>",
    *("<base href=/base/>", "<body lang=de>", "<html lang=de class=a>", "<meta http-equiv=refresh content='9;/r'>"),
]
PLAIN = [
    *("div", "p", "a", "li", "td", "DIV", "clippath", "my-tag", "input", "option", ".a", ".b", "div.a", "#x", ".a.b"),
    *("[hidden]", "[type=text]", "[title*='&']", "[viewbox]", "[href^='/']", "[class~=A]"),
]
OTHER = [
    *("*", ":first-child", "p:last-child", ".a:nth-child(2n+1)", "div:not(.a)", ":not(p + p)", "div:has(a)", ":empty"),
    *(":is(:first-child a)", ":contains('one')", "[data_k]", "[value]", ":checked", "p:only-of-type", ":lang(de)"),
]


STEPS = [
    *("div", "p", "a", "*", "p[2]", "*[@class='a']", "div[contains(@class, 'b')]", "a[@href]", "*[@value]", ".."),
    *("p[last()]", "div[a]", "*[//li]", "following-sibling::*", "*[@class='a'][1]", "p[contains(., 'one')]", "*[../b]"),
]


def markup(chance, depth=0):
    if depth > 4 or chance.random() < 0.25:
        return chance.choice(RARE if chance.random() < 0.01 else LEAVES)
    tag, attributes = chance.choice(TAGS), " ".join(chance.sample(ATTRIBUTES, chance.randrange(3)))
    return f"<{tag} {attributes}>{''.join(markup(chance, depth + 1) for _ in range(chance.randrange(4)))}</{tag}>"


def selector(chance):
    if chance.random() < 0.3:
        steps = "".join(chance.choice(("/", "//")) + chance.choice(STEPS) for _ in range(chance.randrange(3)))
        return f"//{chance.choice(STEPS)}{steps}{chance.choice(('', '', '/text()', '/@href'))}"
    text = ""
    for position in range(chance.choice((1, 1, 2, 2, 3))):
        text += chance.choice((" ", " ", " ", " > ", ">", " + ", "~")) if position else ""
        text += chance.choice(OTHER if chance.random() < 0.25 else PLAIN)
    return text + chance.choice(("", "", "", "", "", "::text", " ::text", "::attr(href)", f", {chance.choice(PLAIN)}"))


def rule(chance):
    field = {"css": selector(chance), "many": True}
    field |= chance.choice(({}, {"type": "html"}, {"attr": "checked"}, {"attr": "selected"}, {"type": "number"}))
    field |= {"optional": True} if field.get("type") == "number" else {}
    return chance.choice(
        (
            {"fields": {"v": field}},
            {"fields": {"v": field}, "follow": selector(chance)},
            {"fields": {"v": {"from": "url"}}, "when": selector(chance)},
            {"fields": {"v": field}, "each": chance.choice(PLAIN), "empty": True},
            {
                "fields": {"v": field | {"css": f"{'.' if '/' in field['css'][0] else '> '}{field['css']}"}},
                "each": chance.choice(PLAIN),
                "empty": True,
            },
            {"fields": {"v": field | {"from": "page"}}, "each": chance.choice(PLAIN), "empty": True},
            {"fields": {"v": {"css": chance.choice(PLAIN), "many": True, "fields": {"w": field}}}},
        )
    )


def test_an_excerpt_gives_what_the_whole_page_does():
    chance, partial = random.Random(1), 0
    for _ in range(200):
        reader = extractor(written := rule(chance))
        reach = reach_of(reader.rules.rules)
        for _ in range(0 if reach is None else 6):
            page = page_of(chance.choice(("", "<!doctype html>")) + "".join(markup(chance) for _ in range(5)))
            excerpt = Excerpt(page, reach)
            assert reader.extract(page) == reader.extract_from(reader.document(page)), (written, page.body)
            partial += not reader.extract_from(excerpt).problems and excerpt.is_partial
    assert partial > 200


@pytest.mark.parametrize(
    ("css", "reach"),
    [
        ("h1, div.a > b::text", ["h1", "div.a > b"]),
        (".specs dt:contains('Size') + dd", [".specs"]),
        ("meta[property='og:title']::attr(content)", ["meta[property='og:title' i]"]),
        ("h1 + p", None),
        ("li:first-child", None),
        ("//div[@id='main']/p[2]/text()", ["div[id*='main' i]"]),
        ("//p[2]", None),
    ],
)
def test_reach(css, reach):
    assert reach_of(extractor({"fields": {"v": css}}).rules.rules) == reach

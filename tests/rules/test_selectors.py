"""Translated selectors find what a real browser's querySelectorAll finds."""

import random
import re

import pytest
from lxml import etree
from playwright.async_api import async_playwright

from spa_crawler.extract.html5 import parse_html
from spa_crawler.fetchers.browser.launch import find_browser
from spa_crawler.rules import Selector

MARKUP = """<body lang=en-GB><div id=app class="a md:flex w-1/2 --wide"><h1 title="it's &quot;x&quot;">Title</h1>
<ul class=a><li class="x a">1<li class=b data-v="Ab-c d">2<ul><li class=x>3<li></li></ul><li class="x\tb" id=1st>4
<li class=xx data-v="">5<li class=x lang=de><a href=/a.pdf rel=NEXT>6</a><a>7</a></ul>
<p class=x>8</p><span class=x><b>9</b></span><p class=b wire:id=7>10</p><x-card class=x></x-card><x-card></x-card>
<table><tr class=a><td>11<td class=b>12<tr><th>13<td>14</table>
<form><input type=Checkbox checked><input type=radio required><input type=text disabled>
<select><option>15<option selected>16</select>
<fieldset disabled><legend><input></legend><button></button></fieldset></form>
<details open></details><svg viewBox="0 0 1 1"><linearGradient class=x></linearGradient><path/></svg></div>"""
COPIED = r"""
    #app > ul > li:nth-child(2)
    li:not(.x, .b)
    :is(ul > .x, p) :where(a, b)
    li:not(:is(.x):not(.b))
    li:has(> a[href$=".pdf"], + .xx)
    ul:has(li li) ~ p
    li:nth-child(2 of .x)
    li:nth-last-child(odd of .x, .b)
    li:nth-child( -n + 3 )
    .x:first-of-type
    .b:last-of-type
    :nth-of-type(2)
    [data-v="ab-C D" i]
    [data-v|=Ab], [data-v~=d], [data-v=""]
    [rel=next]
    [title="it's \"x\""]
    [wire\:id]
    .md\:flex.w-1\/2.--wide
    #\31 st
    :scope > li
    :scope > * > .x, b
    :checked
    :disabled
    :enabled
    input:required
    li:empty
    :any-link
    details:open
    a:lang(de)
    :root > body
    svg[viewBox] > linearGradient
    UL LI
    table td
""".strip().splitlines()
SIMPLE = ["", ".x", ".a", ".b", "[data-v]", "[class^=x]", "[class*=' ']", ":first-child", ":last-child", ":only-child"]
SIMPLE += [":only-of-type", ":nth-child(2n+1)", ":nth-last-child(n+2)", ":nth-of-type(-2n+3)", ":nth-child(3n-1)"]
FIND = """selectors => selectors.map(css => [document, document.querySelector('ul')].map(
    root => [...root.querySelectorAll(css)].map(element => [...document.querySelectorAll('*')].indexOf(element))))"""


def invented(chance, depth=2, may_look_ahead=True):
    def compound():
        text = chance.choice(["*", "*", "li", "ul", "p"]) + chance.choice(SIMPLE)
        if depth and chance.random() < 0.4:
            opening = chance.choice([":not(", ":is(", ":nth-child(2 of ", *[":has(", ":has(~ "] * may_look_ahead])
            inner = invented(chance, depth - 1, may_look_ahead and "has" not in opening)
            return f"{text}{opening}{inner})"
        return text

    joined = [compound() + chance.choice([" ", " > ", " + ", " ~ ", ", "]) for _ in range(chance.randrange(3))]
    return "".join(joined) + compound()


async def test_css_agrees_with_the_browser_on_a_page_and_in_a_row():
    chance = random.Random(1)
    selectors = [Selector.parse(text) for text in COPIED + [invented(chance) for _ in range(300)]]
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=find_browser())
        page = await browser.new_page()
        await page.set_content(f"<!doctype html>{MARKUP}")
        expected = await page.evaluate(FIND, [selector.css for selector in selectors])
        await page.evaluate(
            "all => all.forEach(xpath => document.createExpression(xpath))", [s.xpath for s in selectors]
        )
        await browser.close()
    root = parse_html(f"<!doctype html>{MARKUP}")
    elements = list(root.iter())
    differing = {}
    for selector, wanted in zip(selectors, expected, strict=True):
        found = [root.xpath(selector.xpath), root.find(".//ul").xpath(selector.row_xpath)]
        if (numbers := [[elements.index(element) for element in each] for each in found]) != wanted:
            differing[selector.text] = (numbers, wanted)
    assert differing == {}
    assert sum(bool(on_page) for on_page, _ in expected) > 150


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("b::text", ["in"]),
        ("a::attr(href), b::text", ["in", "/x"]),
        ("::attr(id)", ["row"]),
        ("::text", ["own"]),
        ("a ::text", ["link", "deep"]),
        ("> a::attr(xlink:href)", ["#y"]),
        (":scope + b::text", ["out"]),
        ("a:contains('linkd')::attr(href)", ["/x"]),
        ("li", []),
        (".", ["li"]),
        ("..", ["ul"]),
        ("//b/text()", ["in"]),
        ("(//b | //i)[last()]/text()", ["deep"]),
        ("//a[//ul]/@xlink:href", ["#y"]),
        ("/ul/b/text()", ["out"]),
    ],
)
def test_within_a_row(text, values):
    row = etree.XML(
        '<ul><li id="row">own<b>in</b><a href="/x" xlink_href="#y">link<i>deep</i></a></li><b>out</b></ul>'
    )[0]
    assert [getattr(found, "tag", found) for found in row.xpath(Selector.parse(text).row_xpath)] == values


def test_the_css_for_a_browser_is_what_it_accepts():
    texts = ["a::attr(href), b::text", "> a", "//a", "a:contains(x)", "[data-n=1]"]
    assert [Selector.parse(text).css for text in texts] == ["a, b", ":scope > a", None, None, None]


def test_any_text_is_refused_or_runs():
    chance = random.Random(2)
    pieces = re.findall(r"[\w-]+|.", " ".join(COPIED) + "//a[contains(., 1)]/@b::text")
    page, usable = parse_html(MARKUP), 0
    for _ in range(2000):
        try:
            selector = Selector.parse("".join(chance.choices(pieces, k=chance.randint(1, 5))))
        except ValueError:
            continue
        page.xpath(selector.xpath), page.xpath(selector.row_xpath)
        usable += 1
    assert usable > 50

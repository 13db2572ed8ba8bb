"""How a list goes on: by links to further pages, or by a control to click."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from spa_crawler import urls
from spa_crawler.authoring.hooks import hooks, select, selector_for
from spa_crawler.extract import Document
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element

_NEXT = re.compile(
    r"\W*(go to (the )?)?(next|older|weiter|nächste|suivante?|siguiente|próxima|avanti|volgende|次へ|下一页)"
    r"( \w+){0,2}\W*",
    re.IGNORECASE,
)
_MORE = re.compile(r"((load|show|view|see) more|more|mehr (laden|anzeigen)|voir plus|ver más)( \w+)?\W*", re.IGNORECASE)
_ARROWS = (*"›>→❯⟩〉▶►▸⇒➔➜", "»", ">>")  # The last two may also lead to the last page.
_NEXT_IN_CODE = re.compile(
    r"(?<![a-z])next(?![a-z])|Next|(?i:(?<!double.)(chevron|arrow|angle|caret).?(right|forward))"
)
_PAGER = re.compile(r"pagin|pager|paging|page-?nav|table.*(footer|bottom)", re.IGNORECASE)
_PAGE_NUMBER = re.compile(r"([?&#/](?:page|p|pg|seite|offset|start)[=/-])\d+", re.IGNORECASE)
_SECOND = re.compile(r"(page|index|[?&]p)[=/_-]?2(/|\.\w+)?($|&)", re.IGNORECASE)
_CURRENT = (
    '[aria-current="page"]',
    '[aria-current="true"]',
    '[class*="active"]',
    '[class*="current"]',
    '[class*="selected"]',
)
_MOST_BUTTONS = 3


class Paging(NamedTuple):
    follow: str | None = None
    urls: Sequence[str] = ()
    buttons: Sequence[str] = ()  # Guesses, the likeliest first. Only a click tells.


def find_paging(document: Document, rows: Sequence[Element]) -> Paging:
    root = document.root
    outside = list(_outside(root, set(rows)))[::-1]
    numbers = [one for one in outside if one.tag in ("a", "button", "li", "div", "span") and _is_page_number(one)]
    buttons: list[str] = []
    for control in _onward(outside, numbers):
        link = control if control.tag == "a" else next(control.iter("a"), control)
        if target := _target(link, document):
            is_further = re.search(r"[\d?]", target.split("/", 3)[-1]) or link.get("rel") == "next"  # Not "More info".
            if is_further:
                return Paging(_selector(link, root), [target])
        elif not _leads_away(link, document) and not _is_disabled(control):
            buttons.append(_selector(control, root))
    links = [one for one in numbers[::-1] if one.tag == "a" and _target(one, document)]
    if links:
        return _by_numbers(links, document, rows)
    buttons += _after_current(numbers, root)
    return Paging(buttons=list(dict.fromkeys(filter(None, buttons)))[:_MOST_BUTTONS])


def _outside(element: Element, rows: set[Element]) -> Iterator[Element]:
    for child in element:
        if child not in rows and child.tag not in ("head", "svg", "select", "pre"):
            yield child
            yield from _outside(child, rows)


def _onward(outside: Sequence[Element], numbers: Sequence[Element]) -> Iterator[Element]:
    """Controls that may lead on, the surest first. An icon counts only in a pager: elsewhere it may do anything."""
    controls = [one for one in outside if one.tag in ("a", "button") or one.get("role") == "button"]
    paging = [one for one in outside if _caption(one) is not None and _is_in_pager(one)]
    yield from (one for one in controls if one.get("rel") == "next")
    yield from (one for one in (*controls, *paging) if _says(one, _NEXT))
    yield from (one for one in controls if _says(one, _MORE) and not one.get("aria-haspopup"))
    yield from (one for arrow in _ARROWS for one in controls if text_of(one) == arrow)
    among = set(controls)
    for one in sorted(paging, key=lambda one: one not in among):
        names = " ".join(value for name, value in one.items() if name not in ("style", "d"))
        icons = " ".join(f"{part.get('class', '')} {part.get('data-testid', '')}" for part in one.iterdescendants())
        if _NEXT_IN_CODE.search(f"{names} {icons} {text_of(one)}" if one in among else names):
            yield one
    for number in numbers[:1]:
        after = _item(number).getnext()
        if after is not None and not text_of(after) and len(numbers) > 1:
            yield after
    yield from (one for one in controls if _SECOND.search(one.get("href", "")) and _is_wordless(one))


def _is_wordless(link: Element) -> bool:
    """A sign that we do not know, or an icon in a pager."""
    text = text_of(link)
    return not re.search(r"\w", text) and (bool(text) or _is_in_pager(link))


def _is_in_pager(element: Element) -> bool:
    around = (element, *islice(element.iterancestors(), 4))
    return any(_PAGER.search(f"{one.get('class', '')} {one.get('aria-label', '')} {one.tag!s}") for one in around)


def _is_page_number(element: Element) -> bool:
    if not (_caption(element) or "").isdecimal():
        return False
    parent = element.getparent()
    if element.tag != "a" and parent is not None and parent.tag in ("a", "button"):
        return False
    item = _item(element)
    beside = [
        text for one in (item.getprevious(), item.getnext()) if one is not None and (text := _caption(one)) is not None
    ]
    number = int(text_of(element))
    if any(text in (str(number - 1), str(number + 1)) for text in beside):
        return True
    return _is_in_pager(element) and (
        element.tag in ("a", "button") or any(one.isdecimal() or not one for one in beside)
    )


def _caption(element: Element) -> str | None:
    """The text, if the element is small enough to be a control."""
    is_small = next(islice(element.iterdescendants(), 12, None), None) is None
    return text if is_small and len(text := text_of(element)) < 30 else None


def _item(element: Element) -> Element:
    """The outermost element that holds nothing else."""
    parent = element.getparent()
    return _item(parent) if parent is not None and len(parent) == 1 else element


def _after_current(numbers: Sequence[Element], root: Element) -> list[str]:
    for item in map(_item, numbers):
        bar, after = item.getparent(), item.getnext()
        if bar is not None and after is not None and text_of(item) == "1" and text_of(after) == "2":
            within = selector_for([(root, [bar])], many=False)
            found = (f"{within} > {mark} + *" for mark in _CURRENT if within)
            return [selector for selector in found if select(selector, root)[:1] == [after]][:1]
    return []


def _by_numbers(links: Sequence[Element], document: Document, rows: Sequence[Element]) -> Paging:
    targets = [target for link in links if (target := _target(link, document))]
    last = links[-1].get("href", "")
    stem = re.sub(r"\d+\D*$", "", last)
    if marked := _PAGE_NUMBER.search(last):
        selector = f'a[href*="{marked[1].lstrip("?&")}"]'
    elif re.fullmatch(r"[\w./#!?=&:%-]{2,}", stem) and not any(select(f'a[href^="{stem}"]', row) for row in rows):
        selector = f'a[href^="{stem}"]'
    else:
        every = [link for link in document.root.iter("a") if _is_page_number(link)]
        return Paging(selector_for([(document.root, every)], many=True), targets)
    # The first page may have a second address, under which its rows would come twice.
    second = next((link.get("href", "") for link in links if text_of(link) == "2"), "")
    if (found := re.search(r"([=/-])(\d+)(/?)$", second)) and not _PAGE_NUMBER.search(document.url):
        ending = f"{found[1]}{int(found[2] == '2')}{found[3]}"
        selector += "" if document.url.endswith(ending) else f':not([href$="{ending}"])'
    return Paging(selector, targets)


def _says(control: Element, words: re.Pattern[str]) -> bool:
    return any(
        words.fullmatch(text) for text in (text_of(control), control.get("aria-label", ""), control.get("title", ""))
    )


def _is_disabled(control: Element) -> bool:
    return control.get("disabled") is not None or control.get("aria-disabled") == "true"


def _leads_away(link: Element, document: Document) -> bool:
    url = document.resolve(link.get("href", ""))
    return url is not None and urls.split(url).host != urls.split(document.url).host


def _target(link: Element, document: Document) -> str | None:
    url = document.resolve(link.get("href", "")) if link.get("href", "").strip("#") else None
    if url is None or urls.without_anchor(url) == document.url or _leads_away(link, document):
        return None
    return urls.without_anchor(url)


def _selector(control: Element, root: Element) -> str:
    """By what the control says or is called, since its place among the others changes from page to page."""
    tag = str(control.tag)
    for name in ("rel", "aria-label", "title"):
        value = control.get(name, "")
        if re.fullmatch(r"[^\W\d]+( [^\W\d]+)*", value):
            selector = f'{tag}[{name}="{value}"]'
            if name == "rel" or _says(control, _NEXT) or select(selector, root) == [control]:
                return selector
    for step in (control, *islice(control.iterancestors(), 1)):
        for hook in hooks(step):
            if re.search("next|more|older", hook, re.IGNORECASE):
                return hook if step is control else f"{hook} {tag}"
    if (text := text_of(control)) and '"' not in text:
        return f'//{tag}[normalize-space()="{text}"]'
    item = _item(control)
    bar = item.getparent()
    within = selector_for([(root, [bar])], many=False) if bar is not None else None
    inner = "" if item is control else f" {tag}"
    return f"{within} > :nth-last-child({len(list(item.itersiblings())) + 1}){inner}" if within else ""

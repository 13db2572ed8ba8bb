"""How a list goes on, and the pattern that its links share."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from spa_crawler import urls
from spa_crawler.authoring.hooks import keyed, select, selector_for
from spa_crawler.extract import Document
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element

_NEXT = re.compile(
    r"(go to )?(next|older|weiter|nächste|suivante?|siguiente|próxima|avanti|volgende|次へ|下一页)( \w+)?\W*|[›»→>]",
    re.IGNORECASE,
)
_MORE = re.compile(r"((load|show|view|see) more|more|mehr (laden|anzeigen)|voir plus|ver más)( \w+)?\W*", re.IGNORECASE)
_PAGE_NUMBER = re.compile(r"([?&#/](?:page|p|pg|seite|offset|start)[=/-])\d+", re.IGNORECASE)
_MOST_CLICKS = 100


class Paging(NamedTuple):
    follow: str | None = None
    urls: Sequence[str] = ()
    step: dict[str, Any] | None = None


def find_paging(document: Document, rows: Sequence[Element]) -> Paging:
    root, within_rows = document.root, {element for row in rows for element in row.iter()}
    controls = [
        element
        for element in root.iter()
        if (element.tag in ("a", "button") or element.get("role") == "button") and element not in within_rows
    ]
    for control in reversed(controls):
        if not _says(control, _NEXT) and not _says(control, _MORE) and control.get("rel") != "next":
            continue
        selector, target = _selector(control, root), _target(control, document)
        if target:
            if re.search(r"[\d?]", target.split("/", 3)[-1]) or control.get("rel") == "next":  # Not "More info".
                return Paging(selector, [target])
            continue
        if control.get("disabled") is None and control.get("aria-disabled") != "true":
            return Paging(step={"click": {**keyed(selector), "repeat": _MOST_CLICKS}, "optional": True})
    numbered = [(link, url) for link in controls if text_of(link).isdecimal() and (url := _target(link, document))]
    if not numbered:
        return Paging()
    links, targets = [link for link, _ in numbered], [url for _, url in numbered]
    if marked := _PAGE_NUMBER.search(links[-1].get("href", "")):
        return Paging(f'a[href*="{marked[1].lstrip("?&")}"]', targets)
    if stem := re.sub(r"\d+\D*$", "", links[-1].get("href", "")):
        selector = f'a[href^="{stem}"]'
        if re.fullmatch(r"[\w./#!?=&:%-]{2,}", stem) and within_rows.isdisjoint(select(selector, root)):
            return Paging(selector, targets)
    every_number = [link for link in controls if link.tag == "a" and text_of(link).isdecimal()]
    return Paging(selector_for([(root, every_number)], many=True), targets)


def anchor_params(document: Document) -> list[str]:
    """Parameters that name a heading of this page, which is how a hash router writes an anchor."""
    ids = {element.get("id") for element in document.root.iter("h1", "h2", "h3", "h4")}
    found = (re.search(r"#.*\?(\w+)=([^&]+)$", link.get("href", "")) for link in document.root.iter("a"))
    return sorted({match[1] for match in found if match and match[2] in ids})


def pattern_of(addresses: Sequence[str]) -> str:
    """A matcher for these URLs and their like."""
    parts = [urls.split(address) for address in addresses]
    places = [f"{part.path}#{part.fragment}" if part.fragment else part.path for part in parts]
    if len(set(places)) == 1 and all(part.query for part in parts):
        places = [f"{place}?{part.query}" for place, part in zip(places, parts, strict=True)]
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*places, strict=False))
    shared = re.sub(r"[^/=?#]*$", "", "".join(letters[0] for letters in alike))
    return re.sub(r"(?<=/)\d+(?=/)|[{}]", "*", shared) + "*"


def place_of(address: str) -> str:
    """A matcher for this page, whatever its query."""
    parts = urls.split(urls.without_anchor(address))
    route, mark, _ = parts.fragment.partition("?")
    return re.sub("[{}]", "*", f"{parts.path}#{route}{'*' if mark else ''}" if route else parts.path)


def _says(control: Element, words: re.Pattern[str]) -> bool:
    return any(
        words.fullmatch(text) for text in (text_of(control), control.get("aria-label", ""), control.get("title", ""))
    )


def _target(link: Element, document: Document) -> str | None:
    url = document.resolve(link.get("href", "")) if link.get("href", "").strip("#") else None
    if url is None or urls.without_anchor(url) == document.url or urls.split(url).host != urls.split(document.url).host:
        return None
    return urls.without_anchor(url)


def _selector(control: Element, root: Element) -> str:
    """By what the control says, since its place among the others changes from page to page."""
    for name in ("rel", "aria-label", "title"):
        value = control.get(name, "")
        if re.fullmatch(r"[\w ]+", value) and control in select(selector := f'{control.tag!s}[{name}="{value}"]', root):
            return selector
    selector = selector_for([(root, [control])], many=True) or ""
    if re.search("next|more", selector, re.IGNORECASE) and ":nth" not in selector:
        return selector
    text = text_of(control)
    return f'//{control.tag!s}[normalize-space()="{text}"]' if text and '"' not in text else selector

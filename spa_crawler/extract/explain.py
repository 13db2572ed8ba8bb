"""Saying why a field found nothing."""

from spa_crawler.extract.closest import closest, most_similar
from spa_crawler.extract.faults import quoted
from spa_crawler.extract.places import WHOLE, Place, Setting, matches, starts
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element
from spa_crawler.rules import Field, Selector


def why_missing(field: Field, name: str, row: Place, setting: Setting) -> str:
    places = starts(field, name, row, setting)
    if not places:
        return _no_response(setting) if field.response else _not_carried(name, setting)
    document, item = start = places[0]
    is_json = document.format == "json" if item is WHOLE else not isinstance(item, Element | str)
    if is_json and (field.selectors or field.attr):
        return "the data is JSON, which has no elements. Read it with `json`"
    for selector in field.selectors or (None,):
        if found := matches(field, selector, start):
            return _nothing_in(
                field, selector, document.text() if found[0] is WHOLE and not is_json else found[0], start
            )
    within = item if isinstance(item, Element) else document.root
    for selector in field.selectors:
        found = document.select(selector.xpath if item is WHOLE else selector.row_xpath, within)
        if found and isinstance(found[0], Element):
            return _no_attribute(field, f'"{selector.text}"', found[0])
    if not field.selectors:
        return _no_attribute(field, "the page" if item is WHOLE else "the row", within)
    tried = " and ".join(f'"{selector.text}"' for selector in field.selectors)
    near = next(filter(None, (closest(selector, within) for selector in field.selectors)), None)
    if near:
        return f'{tried} matched nothing. Closest: "{near}"'
    if item is not WHOLE and document.select(field.selectors[0].row_xpath.replace("descendant::", "self::", 1), within):
        return f'{tried} matched nothing inside the row. To read the row itself, use "." or `attr` alone'
    return f"{tried} matched nothing"


def _nothing_in(field: Field, selector: Selector | None, item: object, start: Place) -> str:
    if field.json:
        data = start.document.json() if item is WHOLE else item
        keys = list(data) if isinstance(data, dict) else []
        first = field.json.partition(".")[0]
        near = None if first in keys else most_similar(first, keys)
        hint = f'. Closest: "{field.json.replace(first, near, 1)}"' if near else ""
        return f'"{field.json}" found no value in the JSON{" that the regex matches" if field.regex else ""}{hint}'
    text = text_of(item) if isinstance(item, Element) else "" if item is WHOLE or item is None else str(item).strip()
    if field.regex and text:
        return f'the regex "{field.regex.text}" does not match {quoted(text)}'
    return f'"{selector.text}" matched, but has no text' if selector else "it has no text"


def _no_attribute(field: Field, what: str, element: Element) -> str:
    near = most_similar(field.attr or "", list(element.attrib))
    return f'{what} has no attribute "{field.attr}"' + (f'. Closest: "{near}"' if near else "")


def _no_response(setting: Setting) -> str:
    if not setting.page.page.rendered:
        return "a plain request has no `response`. Use `fetch: browser`, or `via`"
    return "no request that the page made matched `response` and succeeded"


def _not_carried(name: str, setting: Setting) -> str:
    others = f" (it got {', '.join(map(quoted, setting.carried))})" if setting.carried else ""
    return f'no value named "{name}" was carried to this page{others}'

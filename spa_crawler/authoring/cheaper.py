"""Whether a plain request, or one of the page's own JSON calls, would give the same records."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from spa_crawler import urls
from spa_crawler.authoring.patterns import place_of
from spa_crawler.authoring.variants import visit_with
from spa_crawler.authoring.writing import Draft
from spa_crawler.engine import Probe
from spa_crawler.engine.packing import Packer
from spa_crawler.errors import FetchError, Refused, RuleSetError
from spa_crawler.extract import Document, Unreadable
from spa_crawler.extract.jsonvalues import search
from spa_crawler.extract.texts import collapse
from spa_crawler.model import Exchange, Extraction, Page, Record, is_empty
from spa_crawler.rules import Rule, parse

_MOST_PATHS = 3000
_DEEPEST = 8


@dataclass(frozen=True)
class _Source:
    """Where in one reply the records' values are."""

    call: Exchange
    rows: str | None
    paths: dict[str, str]


async def cheaper_ways(probe: Probe, rule: Rule, page: Page, found: Extraction) -> list[str]:
    records = list(map(Packer(probe.rules).content, found.records))
    lines = [await _plain(probe, rule, page, found, records)]
    sources = sorted(_sources(page, rule, records), key=lambda source: -len(source.paths))
    if not sources:
        return [*lines, "None of the page's JSON calls holds these values."] if page.responses else lines
    best = sources[0]
    draft = _via_rule(rule, page.requested_url or page.url, best)
    lacking = [name for name in records[0] if name not in best.paths]
    works = await _gives(probe, page, draft, [{name: record[name] for name in best.paths} for record in records])
    if works:
        lines.append(f"The page's call to {best.call.url} has {'some of' if lacking else 'all'} the values. To paste:")
        lines += draft.lines()
    for source in sources[1:] if works else sources:
        if names := [name for name in source.paths if name in lacking or not works]:
            lines.append(f"The reply from {source.call.url} has {', '.join(names)}, which `response` can read.")
            lacking = [name for name in lacking if name not in names]
    return [*lines, f"No call has these as the page shows them: {', '.join(lacking)}."] if lacking else lines


async def _plain(probe: Probe, rule: Rule, page: Page, found: Extraction, records: list[Record]) -> str:
    if keys := rule.browser_keys():
        return f"Plain HTTP cannot serve a rule with `{keys[0]}`."
    try:
        _, plain = await probe.visit(page.requested_url or page.url, mode="http")
    except (FetchError, Refused) as error:
        return f"Plain HTTP does not get the page: {error}."
    if list(map(Packer(probe.rules).content, plain.records)) != records or plain.problems:
        return "Plain HTTP does not give the same records."
    missing = {link.url for link in found.links if probe.scope.allows(link.url)} - {link.url for link in plain.links}
    but = f", but lacks {len(missing):,} of the links" if missing else " and links"
    return f'Plain HTTP gives the same records{but}. To paste into rule "{rule.name}":\n    fetch: http'


async def _gives(probe: Probe, page: Page, draft: Draft, wanted: list[Record]) -> bool:
    """The call may need a header or a token that only the page has."""
    try:
        rules = parse({"start": "http://localhost/", "rules": [draft.data()]}).rules
        _, found = await visit_with(probe, page.requested_url or page.url, *rules)
    except (FetchError, Refused, RuleSetError):
        return False
    return _same([{name: record[name] for name in draft.fields} for record in found.records], wanted)


def _sources(page: Page, rule: Rule, records: list[Record]) -> Iterator[_Source]:
    for call in page.responses:
        if call.resource not in ("fetch", "xhr") or not 200 <= call.status < 300:
            continue
        try:
            data = Document(Page(call.url, call.body, headers=call.headers)).json()
        except Unreadable:
            continue
        lists = [path for path in _paths([data]) if "[]" not in path] if rule.each else [None]
        for rows in lists:
            items = [data] if rows is None else search(rows, data)
            if isinstance(items, list) and len(items) == len(records) and (paths := _mapped(items, records, page.url)):
                yield _Source(call, rows, paths)
                break


def _mapped(items: Sequence[Any], records: list[Record], base: str) -> dict[str, str]:
    paths, found = _paths(items), {}
    for name in records[0]:
        values = [record.get(name) for record in records]
        for path in paths if not all(map(is_empty, values)) else ():
            with suppress(Unreadable):
                if all(_same(search(path, item), value, base) for item, value in zip(items, values, strict=True)):
                    found[name] = path
                    break
    return found


def _paths(items: Sequence[Any]) -> list[str]:
    """JMESPaths to all that the items hold, the shortest first."""
    found: dict[str, None] = {}
    level = [("@", item) for item in items[:20]]
    for _ in range(_DEEPEST):
        found |= dict.fromkeys(path for path, _ in level)
        deeper = []
        for path, value in level[:_MOST_PATHS]:
            if isinstance(value, dict):
                deeper += [(f"{path}.{_name(key)}".removeprefix("@."), item) for key, item in value.items()]
            elif isinstance(value, list):
                deeper += [(f"{path}[]".removeprefix("@"), item) for item in value[:5]]
        level = deeper
    return list(found)[:_MOST_PATHS]


def _name(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key)


def _same(data: Any, shown: Any, base: str | None = None) -> bool:
    """With `base`, a relative URL is the same as the absolute one."""
    if isinstance(data, list) and isinstance(shown, list):
        return len(data) == len(shown) and all(_same(*pair, base) for pair in zip(data, shown, strict=True))
    if isinstance(data, dict) and isinstance(shown, dict):
        return data.keys() == shown.keys() and all(_same(data[key], shown[key]) for key in data)
    if base and isinstance(data, str) and "/" in data and urls.resolve(data, base) == shown is not None:
        return True
    if isinstance(shown, str) and isinstance(data, str | int | float):
        return collapse(str(data)) == shown
    return bool(data == shown) and isinstance(data, bool) == isinstance(shown, bool)


def _via_rule(rule: Rule, url: str, source: _Source) -> Draft:
    """The part of the page's URL that the call repeats becomes a placeholder."""
    call = source.call
    is_home = urls.split(call.url).origin == urls.split(url).origin
    via = call.url.removeprefix(urls.split(url).origin) if is_home else call.url
    body = call.request_body.decode(errors="replace")
    match = place_of(url)
    for segment in reversed(list(filter(None, re.split(r"[/#!]", match)))):
        alone = re.compile(rf"""(?<=[/="]){re.escape(segment)}(?=[/?&".]|$)""")
        if alone.search(via) or alone.search(body):
            match, via, body = (_replace_last(alone, text) for text in (match, via, body))
            break
    target: Any = via
    if call.method != "GET":
        with suppress(ValueError):
            target = {"url": via, "method": call.method, "json": json.loads(body)}
    draft = Draft(rule.name, "Checked on this page alone. It follows no links: see `follow: {json, template}`.")
    draft.keys = {"match": match, "fetch": "http", "via": target}
    if source.rows:
        draft.keys["each"] = {"json": source.rows}
    for name, path in source.paths.items():
        field = rule.fields.get(name)
        keys: dict[str, Any] = {"json": path} | ({"type": "url"} if field and field.type == "url" else {})
        keys |= {"many": True} if field and field.many else {} if field and field.required else {"optional": True}
        draft.fields[name] = keys
    return draft


def _replace_last(pattern: re.Pattern[str], text: str) -> str:
    found = list(pattern.finditer(text))
    return f"{text[: found[-1].start()]}{{id}}{text[found[-1].end() :]}" if found else text

"""`crawl URL`: an ordinary rule set that gives each page's title and links, and a processor that tidies the links."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from spa_crawler import urls
from spa_crawler.errors import UsageError
from spa_crawler.model import Record
from spa_crawler.rules import RuleSet, Scope, parse

_LINKS = ':is(a, area)[href]:not([href^="javascript:" i])'
_RULE = {
    "name": "page",
    "fields": {
        "title": {"xpath": "//title[not(ancestor::svg)]", "optional": True},
        # Optional, so that an href which is no URL gives a note and does not fail the page.
        "links": {"css": _LINKS, "attr": "href", "type": "url", "many": True, "optional": True},
    },
}
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+:/", re.IGNORECASE)
_LOCAL_HOST = re.compile(r"(localhost|[\d.]{7,15}|\[[\da-f:]+\])(:\d+)?|[\w-]+:\d+", re.IGNORECASE)
_PUBLIC_HOST = re.compile(r"([\w-]+\.)+(?!(ya?ml|json|jsonl|csv|txt|toml|html?)$)[\w-]{2,}(:\d+)?", re.IGNORECASE)


def typed_url(text: str) -> str | None:
    """The URL that an argument such as `example.com/shop` means, or None if it names a file."""
    text = text.strip()
    if not _SCHEME.match(text):
        host = re.split(r"[/?#]", text)[0]
        if Path(text).is_file() or ("/" in text and text.lower().endswith((".yaml", ".yml"))):
            return None
        if _LOCAL_HOST.fullmatch(host):
            text = f"http://{text}"
        elif _PUBLIC_HOST.fullmatch(host):
            text = f"https://{text}"
        else:
            return None
    url = urls.resolve(text)
    if url is None:
        raise UsageError(f'"{text}" is not a valid http or https URL. Give one such as https://example.com/.')
    return url


def rules_for(url: str, overrides: Sequence[str]) -> RuleSet:
    # The name picks the state folder, so each start URL needs its own.
    host = re.sub(r"[^\w.]+", "-", urls.split(url).host)
    name = f"{host}-{hashlib.sha256(url.encode()).hexdigest()[:8]}"
    return parse({"start": url.replace("${", "$${"), "rules": [_RULE]}, name=name, overrides=overrides)


class LinksInScope:
    """Keeps the links that the crawl may follow, each page once."""

    def __init__(self, rules: RuleSet) -> None:
        self._scope = Scope(rules)
        self._ignored = rules.scope.ignore_params

    def process(self, record: Record) -> Record:
        kept: dict[str, str] = {}
        for link in record.get("links", ()):
            url = link and urls.resolve(link)
            if url and self._scope.allows(url):
                kept.setdefault(urls.identity(url, self._ignored), urls.without_anchor(url))
        return record | {"links": list(kept.values())}

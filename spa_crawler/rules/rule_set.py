"""A whole rule set."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import unquote, urlsplit

from pydantic import model_validator
from pydantic.json_schema import SkipJsonSchema

from spa_crawler import urls
from spa_crawler.errors import RuleSetError
from spa_crawler.model import Link
from spa_crawler.rules import settings
from spa_crawler.rules import values as v
from spa_crawler.rules.fields import Field
from spa_crawler.rules.index import ANYWHERE, Index
from spa_crawler.rules.matchers import Matcher
from spa_crawler.rules.regexes import Regex
from spa_crawler.rules.rule import Rule
from spa_crawler.rules.section import ONE_OR_MORE, Section, key
from spa_crawler.rules.selectors import Selector
from spa_crawler.rules.source import Items, Map, Mistake, shown, suggest
from spa_crawler.rules.start import Start, Survey, survey
from spa_crawler.rules.start_file import column_key
from spa_crawler.text import redact

USER_AGENT = "spa-crawler/0.1"
_MOST_RECENT = 1024
_WORTH_AN_INDEX = 4  # Rules.
_NOT_DECIDING_RECORDS = ("where", "rate", "timeout")
_BARE_ORIGIN = re.compile(r"https?://[^/?#@\s]+/?")  # Says where the site is, as every record's `_url` does.
# Hiding these would only garble messages and fixtures.
_PUBLIC_HEADERS = ("accept", "accept-language", "accept-encoding", "content-type", "origin", "referer", "user-agent")


class RuleSet(Section):
    """The top level: a spa-crawler rule set."""

    derived = ("_index", "_recent")

    start: Annotated[tuple[Start, ...], ONE_OR_MORE] = key("Where the crawl begins.", ...)
    sitemaps: settings.Sitemaps = key("true reads the site's own sitemaps; or a list of their URLs.", False)
    scope: settings.ScopeSettings = key("Which URLs may be queued.", settings.ScopeSettings.model_construct())
    fetch: v.FetchMode = key("How pages are fetched.", "browser")
    concurrency: v.Positive | None = key("Pages in work at once. From cores and memory by default.")
    rate: v.Rate = key("Page loads for each host, evenly spaced: 5/s, 30/min or none. 4/s by default.", 4.0)
    limits: Annotated[tuple[settings.Limit, ...], ONE_OR_MORE] = key("Further budgets.", ())
    robots: v.Flag = key("Obey robots.txt and its Crawl-delay.", True)
    retries: v.Count = key("Further attempts after a passing fault.", 3)
    redirects: v.Count = key("The most redirect hops.", 10)
    timeout: v.Deadline = key("The deadline for a page to load and settle. 30s by default.", 30.0)
    revisit: v.Duration | None = key("A new crawl reuses the results of pages fetched less than this long ago.")
    user_agent: settings.UserAgent = key("Sent with every request; its first word is used for robots.txt.", USER_AGENT)
    headers: settings.HeaderSets = key("Request headers.", ())
    cookies: settings.Cookies = key("Cookies for the start hosts, by name.", {})
    proxy: settings.Proxies = key("The URL of a proxy for every request, or a list to use in rotation.", ())
    setup: settings.Setup | None = key("Steps to run once before the crawl.")
    login: settings.Login | None = key("How to sign in.")
    browser: settings.BrowserSettings = key("Which browser, and how.", settings.BrowserSettings.model_construct())
    http: settings.HttpSettings = key("Settings for plain requests.", settings.HttpSettings.model_construct())
    plugins: settings.Plugins = key("Python objects, as module:name.", ())
    files: v.FilePath = key("The folder for downloads by type: file.", "files", validate_default=True)
    rules: Annotated[tuple[Rule, ...], ONE_OR_MORE] = key("The kinds of page. The first that matches is used.", ())
    output: settings.Outputs = key("Where records go, as for -o. Standard output by default.", ())

    path: SkipJsonSchema[Path | None] = None
    folder: SkipJsonSchema[Path] = Path()
    name: SkipJsonSchema[str] = "rules"
    overrides: SkipJsonSchema[tuple[str, ...]] = ()
    variables: SkipJsonSchema[Mapping[str, str]] = {}  # noqa: RUF012  # What each ${NAME} brought in.

    @classmethod
    def expand(cls, value: Any) -> Any:
        rules = value.get("rules") if isinstance(value, Map) else None
        for number, rule in enumerate(rules if isinstance(rules, Items) else (), 1):
            if number > 1 and isinstance(rule, Map):
                rule.setdefault("name", f"page{number}")
        return value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.start:
            raise Mistake("the list is empty. Add a URL", "start")
        names: dict[str, Rule] = {}
        for number, rule in enumerate(self.rules):
            if (first := names.setdefault(rule.name.casefold(), rule)) is not rule:
                message = f'the rule at {first.where} is called {shown(first.name)} too. Give each its own "name"'
                raise Mistake(message, "rules", number, "name")
            self._check_mode(rule, number)
        self._check_carried()
        return self

    def _check_carried(self) -> None:
        carried = [name for rule in self.rules for follow in rule.follow or () for name in follow.carry]
        carried += [column_key(name, self.parent_fields) for name in self.survey.columns]
        if not carried or self.plugins or any(rule.callback for rule in self.rules):
            return  # Code may carry anything.
        for name, field in self.parent_fields.items():
            if field.required and name not in carried:
                raise RuleSetError(
                    f"{field.where}: nothing carries a value called {shown(name)}. {suggest(name, carried)}"
                )

    def _check_mode(self, rule: Rule, number: int) -> None:
        is_plain = self.mode_of(rule) == "http"
        if rule.via and not is_plain:
            raise Mistake('"via" works with plain requests only. Add "fetch: http" to the rule', "rules", number, "via")
        if is_plain and (used := rule.browser_keys()):
            message = f'"{used[0]}" needs a browser, but "fetch" is http. Give the rule "fetch: browser", or remove it'
            raise Mistake(message, "rules", number, {"click": "follow", "response": "fields"}.get(used[0], used[0]))

    def __repr__(self) -> str:
        return f"<RuleSet {self.name}>"  # The values would show secrets.

    __str__ = __repr__

    def rules_for(self, url: str) -> tuple[Rule, ...]:
        recent = self._recent
        if (found := recent.get(url)) is None:
            if len(recent) >= _MOST_RECENT:
                recent.clear()
            found = tuple([rule for rule in self._candidates(url) if rule.match is None or rule.match.matches(url)])
            recent[url] = found
        return found

    def rule_for(self, url: str) -> Rule | None:
        return next(iter(self.rules_for(url)), None)

    @cached_property
    def _recent(self) -> dict[str, tuple[Rule, ...]]:
        """Every stage asks about the same URL."""
        return {}

    def _candidates(self, url: str) -> Sequence[Rule]:
        if len(self.rules) < _WORTH_AN_INDEX:
            return self.rules
        return [self.rules[number] for number in self._index.for_url(urls.split(url))]

    @cached_property
    def _index(self) -> Index:
        return Index(
            (number, anchor)
            for number, rule in enumerate(self.rules)
            for anchor in ([pattern.anchor for pattern in rule.match.patterns] if rule.match else [ANYWHERE])
        )

    def mode_of(self, rule: Rule | None) -> str:
        return rule.fetch if rule and rule.fetch else self.fetch

    def timeout_of(self, rule: Rule | None) -> float:
        return rule.timeout if rule and rule.timeout else self.timeout

    @cached_property
    def survey(self) -> Survey:
        return survey(self.start)

    @cached_property
    def parent_fields(self) -> dict[str, Field]:
        return {name: field for rule in self.rules for name, field in rule.parent_fields.items()}

    @property
    def secrets(self) -> frozenset[str]:
        return frozenset(filter(None, self._secrets()))

    def _secrets(self) -> Iterator[str | None]:
        yield from (value for value in self.variables.values() if not _BARE_ORIGIN.fullmatch(value))
        yield from self.cookies.values()
        for headers in self.headers:
            for name, value in headers.values.items():
                if name.lower() not in _PUBLIC_HEADERS:
                    yield value
                if name.lower().endswith("authorization"):
                    yield value.partition(" ")[2]
                if name.lower() == "cookie":
                    yield from (pair.partition("=")[2].strip() for pair in value.split(";"))
        logins = (f"//{credentials}@host" for credentials in self.survey.credentials.values())
        for address in (*self.proxy, self.browser.endpoint or "", *logins):
            if "@" in address and (password := urlsplit(address).password):
                yield from (password, unquote(password))
        yield from (step.fill.text for step in (self.login.steps if self.login else ()) if step.fill)

    def fingerprint(self) -> str:
        """A hash of what decides the records. Pace, limits, credentials and layout are no part of it."""
        scope = self.scope
        deciding = [self.start, self.sitemaps, scope.allow, scope.deny, scope.ignore_params, self.rules]
        return hashlib.sha256(redact(json.dumps(deciding, default=_essence)).encode()).hexdigest()

    def visitor(self) -> str:
        """A hash of who the site takes the crawler for. It is slow to make if a password may be in it."""
        saved = self.login.state if self.login else None
        session = saved.read_bytes() if saved and os.access(saved, os.R_OK) and saved.is_file() else b""
        private = [self.headers, self.cookies, self.setup, self.login, self.survey.credentials]
        public = [self.user_agent, self.browser.locale, self.browser.viewport, self.browser.block]
        text, cost = json.dumps([*private, *public], default=_essence), 2**12 if any(private) else 2
        return hashlib.scrypt(text.encode() + session, salt=b"spa-crawler", n=cost, r=8, p=1, dklen=4).hex()


def _essence(value: Any) -> object:
    if isinstance(value, Section):
        # Keys at their default are left out, so that a release with a new key still resumes old crawls.
        fields = type(value).model_fields
        kept = {name: getattr(value, name) for name in sorted(fields) if name not in _NOT_DECIDING_RECORDS}
        return {name: item for name, item in kept.items() if item != fields[name].default or _is_null(value, name)}
    if isinstance(value, Selector | Matcher | Regex):
        return value.text
    if isinstance(value, Path):
        return value.name  # The project's folder may move.
    if callable(value):
        return getattr(value, "__qualname__", type(value).__qualname__)
    return repr(value)


def _is_null(section: Section, name: str) -> bool:
    return name == "default" and name in section.model_fields_set


def start_links(rules: RuleSet) -> Iterator[Link]:
    """Every start URL, streamed."""
    for start in rules.start:
        yield from start.links(rules.parent_fields)

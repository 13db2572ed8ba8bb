"""Deciding, for each link, whether it may be queued and where."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import blake2b
from typing import NamedTuple

from spa_crawler import urls
from spa_crawler.engine import traps
from spa_crawler.engine.visitor import OUT_OF_SCOPE, TOO_LONG
from spa_crawler.errors import FetchError
from spa_crawler.limits import MAX_URL_LENGTH
from spa_crawler.model import Link, is_empty
from spa_crawler.politeness.pacing import Budget, Pacer
from spa_crawler.rules import Rule, RuleSet, Scope
from spa_crawler.store.queueing import KEY_BYTES
from spa_crawler.store.values import LINK_TRAP, Entry, Job, Packed, Trail

_UNNAMED = "not followed while signed in, as no rule names it"
_MOST_CACHED = 20_000
_CARRIED_BITS = 29  # What a rank has room for.


class _Checked(NamedTuple):
    entry: Entry
    shape: str | None  # Only if a rule would read records there.
    section: str | None = None  # Only if none would.


class Intake:
    def __init__(self, rules: RuleSet, scope: Scope, pacer: Pacer) -> None:
        self._rules, self._scope, self._pacer = rules, scope, pacer
        self._checked: dict[str, _Checked] = {}
        self._bits = {name: 1 << number % _CARRIED_BITS for number, name in enumerate(sorted(rules.parent_fields))}
        self._sections = traps.Sections()
        self._rules_pick_lanes = any(rule.fetch or rule.rate or rule.via for rule in rules.rules)

    def key(self, link: Link) -> bytes:
        name = urls.identity(link.url, self._rules.scope.ignore_params)
        if link.kind != "page" or link.method != "GET":
            name = f"{link.kind} {link.method} {name} {link.body}"
        return blake2b(name.encode(), digest_size=KEY_BYTES).digest()

    def route(self, url: str, *, is_page: bool = True) -> tuple[str, list[Budget]]:
        """The origin that is asked for `url`, and the budgets that pay for it."""
        rule = self._lane_rule(url) if is_page else None
        if rule and rule.via and not rule.via.url.startswith("/"):
            with suppress(FetchError):  # It is raised again at the URL's own turn, and fails that alone.
                url = rule.via_link(url).url
        return urls.split(url).origin, self._pacer.budgets(url, rule)

    def entry(self, link: Link) -> Entry:
        """For a link that needs no permission: one that the rule set names, or that passed as a redirect's hop."""
        origin, budgets = self.route(link.url, is_page=link.kind == "page")
        # Plain requests have a lane of their own, so that they never queue behind pages that wait for a tab.
        mode = self._rules.mode_of(self._lane_rule(link.url)) if link.kind == "page" else "file"
        lane = " ".join([mode, origin, *(budget.name for budget in budgets[1:])])
        bits = {self._bits[name] for name, value in link.carried.items() if name in self._bits and not is_empty(value)}
        return Entry(self.key(link), lane, link, brings=sum(bits))

    def start(self, link: Link) -> Entry:
        """A start URL need not be in `scope.allow`, since it is often the index of what is."""
        entry = self.entry(link)
        return entry._replace(barred=OUT_OF_SCOPE) if self._scope.denies(link.url) else entry

    def found(self, job: Job, links: Iterable[Link], records: Sequence[Packed]) -> tuple[list[Entry], Trail]:
        recall = self._checked.get  # Most links are on every page, as the very same object.
        checked = [
            known if (known := recall(link.url)) and known.entry.link is link else self._cached(link) for link in links
        ]
        own_shape = traps.shape(job.link.url)
        offer = sorted([entry.key for entry, shape, _ in checked if shape and shape != own_shape])
        offer += [record.digest.encode() for record in records]
        digest = blake2b(b"".join(offer), digest_size=6)
        own_section, fruitful = traps.section(job.link.url), self._sections.fruitful
        self._sections.see(own_section, digest.digest())
        # A directory's pages lead to records only through the lists that they link to.
        lists = [entry.key for entry, _, section in checked if section in fruitful and section != own_section]
        digest.update(b"".join(sorted(lists)))
        trail = traps.extend(job.trail, job.link, digest.hexdigest())
        entries = [entry for entry, _, _ in checked]
        if cause := traps.endless_trail(trail):
            entries = [entry if entry.barred else entry._replace(barred=LINK_TRAP, detail=cause) for entry in entries]
        return entries, trail

    def check(self, link: Link) -> Entry:
        return self._cached(link).entry

    def _lane_rule(self, url: str) -> Rule | None:
        return self._rules.rule_for(url) if self._rules_pick_lanes else None

    def _cached(self, link: Link) -> _Checked:
        known = self._checked.get(link.url)
        if known is None or not (known.entry.link is link or known.entry.link == link):
            if len(self._checked) > _MOST_CACHED:
                self._checked.clear()
            known = self._checked[link.url] = self._check(link)
        return known

    def _check(self, link: Link) -> _Checked:
        url = link.url
        if len(url) > MAX_URL_LENGTH:
            return _Checked(Entry(self.key(link), "", replace(link, url=url[:200]), TOO_LONG), None)
        if link.kind != "page":  # Downloads and sitemaps often live on another host.
            return _Checked(self.start(link), None)
        if not self._scope.allows(url):
            return _Checked(Entry(self.key(link), "", link, OUT_OF_SCOPE), None)
        rules = self._rules.rules_for(url)
        if self._rules.login and not (link.named or self._scope.names(url) or any(rule.match for rule in rules)):
            return _Checked(Entry(self.key(link), "", link, _UNNAMED), None)
        if cause := traps.endless_path(url):
            return _Checked(Entry(self.key(link), "", link, LINK_TRAP, cause), None)
        if any(map(gives_records, rules)):
            return _Checked(self.entry(link), traps.shape(url))
        return _Checked(self.entry(link), None, traps.section(url))


def gives_records(rule: Rule) -> bool:
    return bool(rule.fields or rule.callback)

"""Turning what was fetched into what the store keeps."""

import asyncio
import zlib
from dataclasses import replace
from pathlib import Path

from spa_crawler import urls
from spa_crawler.atomic import replacing, sweep
from spa_crawler.engine.intake import Intake
from spa_crawler.engine.packing import Packer
from spa_crawler.engine.visitor import Visit, acts
from spa_crawler.errors import Fault, FetchError, OutputError
from spa_crawler.extract import file_path, read_sitemap
from spa_crawler.model import Extraction, Link, Page, is_empty
from spa_crawler.page_codec import dump_page
from spa_crawler.rules import RuleSet
from spa_crawler.store.sealing import Seal
from spa_crawler.store.values import Earlier, Harvest, Job

_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class Harvester:
    def __init__(self, rules: RuleSet, intake: Intake, packer: Packer, *, keeps_pages: bool) -> None:
        self._rules, self._intake, self._packer, self._keeps_pages = rules, intake, packer, keeps_pages
        self._swept = False
        self._carried_names: dict[str | None, list[str]] = {rule.name: list(rule.parent_fields) for rule in rules.rules}
        self._seal = Seal.of(rules)

    def of_page(self, job: Job, visit: Visit, found: Extraction, shortcut: str | None) -> Harvest:
        page = visit.page
        arrival = job.link if page.url == job.link.url else replace(job.link, url=urls.without_anchor(page.url))
        page_key = job.key if arrival is job.link else self._intake.key(arrival)
        final = self._intake.entry(arrival) if page_key != job.key and self._was_redirected(job, visit) else None
        if (public := self._seal.without_credentials(page.url)) != page.url:
            for record in (*found.records, *found.incomplete):
                record.update({name: public for name, value in record.items() if value == page.url})
            page = replace(page, url=public)
        records = (
            self._packer.pack(found.rule, found.records, final.key if final else job.key, page_key)
            if found.rule
            else []
        )
        entries, trail = self._intake.found(job, found.links, records)
        return Harvest(
            *(page.fetched_at, found.rule, records, found.incomplete, entries, trail, found.notes, final, shortcut),
            validators={header: page.headers[name] for name, header in _VALIDATORS.items() if name in page.headers},
            page=self._archived(page) if self._keeps_pages else None,
            uncarried=self._is_uncarried(job, found.rule),
            followed=found.followed,
        )

    def of_earlier(self, job: Job, earlier: Earlier) -> Harvest:
        entries, trail = self._intake.found(job, earlier.links, earlier.harvest.records)
        uncarried = self._is_uncarried(job, earlier.harvest.rule)
        return replace(earlier.harvest, entries=entries, trail=trail, uncarried=uncarried)

    def of_links(self, links: list[Link], fetched_at: float) -> Harvest:
        return Harvest(fetched_at, entries=[self._intake.check(link) for link in links])

    async def of_resource(self, link: Link, page: Page) -> Harvest:
        if link.kind == "file":
            if not self._swept:
                self._swept = True
                await asyncio.to_thread(sweep, self._rules.files)
            await asyncio.to_thread(_save, file_path(self._rules.files, link.url), page.body)
            return Harvest(page.fetched_at)
        try:
            return self.of_links(await asyncio.to_thread(read_sitemap, page), page.fetched_at)
        except ValueError as error:
            raise FetchError("broken sitemap", str(error), Fault.LASTING) from error

    def _archived(self, page: Page) -> bytes:
        bare = replace(
            page, frame=None, rows=None, responses=(), failed_calls=(), screenshot=None, session=None, credentials=()
        )
        requested_url = self._seal.without_credentials(page.requested_url)
        return zlib.compress(dump_page(replace(bare, requested_url=requested_url)), 1)

    def _is_uncarried(self, job: Job, rule: str | None) -> bool:
        return any(is_empty(job.link.carried.get(name)) for name in self._carried_names.get(rule, ()))

    def _was_redirected(self, job: Job, visit: Visit) -> bool:
        """Steps, or a script that tidies the query, can leave different content at one URL. That is no redirect."""
        if acts(self._rules.rule_for(job.link.url)):
            return False
        return visit.hopped or _without_queries(visit.page.url) != _without_queries(job.link.url)


def _without_queries(url: str) -> tuple[str, ...]:
    parts = urls.split(urls.without_anchor(url))
    return parts.origin, parts.path, parts.fragment.partition("?")[0]


def _save(path: Path, content: bytes) -> None:
    try:
        with replacing(path) as file:
            file.write(content)
    except OSError as error:
        raise OutputError(f"{path}: cannot save this download: {error.strerror}. The same command resumes.") from error

"""All that a rule does to a page between its load and its snapshot, and the clicks that come after."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from spa_crawler.errors import FetchError
from spa_crawler.fetchers.browser.bookmark import Bookmark
from spa_crawler.fetchers.browser.clicks import ListDestroyed, Targets
from spa_crawler.fetchers.browser.frames import Frames
from spa_crawler.fetchers.browser.locate import exists
from spa_crawler.fetchers.browser.rows import LimitReached, OpenedRows, Rows, Tracker, row_selectors
from spa_crawler.fetchers.browser.scrolling import Watcher, refuse_virtual
from spa_crawler.fetchers.browser.slots import Cause
from spa_crawler.fetchers.browser.steps import Steps
from spa_crawler.fetchers.browser.waits import wait_for
from spa_crawler.fetchers.capture import gathers, is_watched
from spa_crawler.fetchers.protocol import Request
from spa_crawler.model import Row
from spa_crawler.rules import Rule, Selector

if TYPE_CHECKING:
    from spa_crawler.fetchers.browser.tab import Tab

_MOST_FRUITLESS_LOADS = 10


class BeganElsewhere(Exception):
    """The site remembers how far this context read the list, where no bookmark reaches. Another must load it."""


@dataclass(frozen=True, slots=True)
class Found:
    rows: tuple[Row, ...] | None = None
    links: tuple[str, ...] = ()


def needs_interaction(rule: Rule | None) -> bool:
    return bool(rule and (rule.wait or rule.steps or rule.frame or row_selectors(rule) or _lists(rule)))


async def interact(tab: "Tab", request: Request) -> Found:
    """Waits, frame, steps and rows. Afterwards `tab.frame` is the document to read."""
    rule = request.rule
    if rule is None or ((rule.wait or rule.steps or rule.open) and await _is_dead_end(tab, request, rule)):
        return Found()
    rows = OpenedRows(tab, rule, request.reader) if rule.open and row_selectors(rule) else Rows(tab, rule)
    is_own_page = rule.match is None or rule.match.matches(tab.screen.url)  # Else a redirect has led elsewhere.
    watched = is_watched(rule)
    try:
        try:
            await _play(tab, rule, rows if watched else None, check=True)
        except LimitReached as limit:
            tab.warn(f"{rule.where}: {limit}")
        return Found(rows.gathered(), tuple(rows.links)) if watched else Found()
    except FetchError:
        if not is_own_page or await _is_dead_end(tab, request, rule) or await _is_for_no_steps(tab, rule):
            return Found()
        raise


async def follow_clicks(tab: "Tab", request: Request) -> tuple[str, ...]:
    """Where the rule's `follow: {click}` targets lead. This spoils the page, so it comes after the snapshot."""
    rule = request.rule
    selectors = rule.click_selectors if rule else []
    if not (rule and selectors) or await _is_dead_end(tab, request, rule) or await _is_for_no_steps(tab, rule):
        return ()
    urls: dict[str, None] = {}
    intact = not any(map(gathers, rule.steps))  # Else some targets may have left the DOM by now.
    await Frames(tab, rule.frame).enter()
    for selector in selectors:
        targets = Targets(tab, selector)
        try:
            intact = await _click_each(tab, request, rule, targets, intact)
        except LimitReached as limit:
            tab.warn(f"{rule.where}: {limit}")
            intact = False
        if targets.clicks and not targets.urls:
            tab.warn(f'{rule.where}: no click on "{selector}" led to another address')
        urls |= targets.urls
    return tuple(urls)


async def _click_each(tab: "Tab", request: Request, rule: Rule, targets: Targets, intact: bool) -> bool:
    """Returns whether the page is still as its steps left it."""
    if intact:
        with suppress(ListDestroyed):
            await refuse_virtual(tab, [targets.tracker.selector], rule.where, as_rows=True)
            await targets.look(Cause.STEP)
            return True
    fruitless = 0
    while fruitless < _MOST_FRUITLESS_LOADS:
        known = len(targets.urls)
        if tab.frame.is_detached():
            tab.frame = tab.page.main_frame
        await tab.park()
        await tab.load(request.url)
        targets.start_over()
        with suppress(ListDestroyed):
            await _play(tab, rule, targets, check=False)
            return not any(map(gathers, rule.steps))
        fruitless = 0 if len(targets.urls) > known else fruitless + 1
    raise LimitReached(f"stopped clicking: {fruitless} clicks in a row destroyed the list and led nowhere new")


async def _play(tab: "Tab", rule: Rule, watcher: Watcher | None, check: bool) -> None:
    frames = Frames(tab, rule.frame, rule.where)
    steps = Steps(tab, frames)
    start = next((index for index, step in enumerate(rule.steps) if gathers(step)), len(rule.steps))
    if rule.frame and await frames.enter():
        await tab.settle()
    for wait in rule.wait:
        await wait_for(tab, frames, wait, rule.where)
    await steps.run(rule.steps[:start])
    await frames.require()
    if is_watched(rule):
        tab.bookmark = await Bookmark.take(tab)
        if check and any(step.repeat for step in rule.steps):
            await _check_first_rows(tab, rule)
        await _compare_beginnings(tab, rule)
    if check and not any(step.action == "scroll" for step in rule.steps):
        await refuse_virtual(tab, row_selectors(rule), rule.where, as_rows=True)
    await steps.run(rule.steps[start:], watcher)
    if watcher:
        await watcher.look(Cause.DOWN)
    if check:
        await refuse_virtual(tab, _lists(rule), rule.where, as_rows=False)


async def _shown(tab: "Tab", selectors: tuple[Selector, ...]) -> set[int]:
    rows = await Tracker(tab, selectors, by_row=True).look(Cause.STEP)
    return {hash(one.content[:2]) for one in rows if one.content}


async def _check_first_rows(tab: "Tab", rule: Rule) -> None:
    if selectors := row_selectors(rule):
        shown, url = await _shown(tab, selectors), tab.passage.request.url
        first = tab.first_rows[url] = tab.first_rows.get(url) or shown
        if shown and len(first & shown) <= len(first) / 2:
            raise BeganElsewhere


async def _compare_beginnings(tab: "Tab", rule: Rule) -> None:
    """A site may keep the list's place where no bookmark reaches, as on its server."""
    for selector in rule.click_selectors:
        shown = await _shown(tab, (selector,))
        first = tab.first_targets.setdefault(selector, shown)
        if first and first.isdisjoint(shown):
            tab.warn(f'{rule.where}: loaded again, the list began elsewhere, so some of "{selector}" may be unclicked')


def _lists(rule: Rule) -> list[Selector]:
    """The selectors of the `many` fields that read elements from the whole page."""
    fields = (field for field in rule.fields.values() if field.many and field.selectors)
    return [one for field in fields if not (rule.each or field.json or field.response) for one in field.selectors]


async def _is_dead_end(tab: "Tab", request: Request, rule: Rule) -> bool:
    """A "not found", refusal or sign-in page: the rule's steps were not written for it."""
    frame, tab.frame = tab.frame, tab.page.main_frame
    try:
        if any([await exists(tab, mark) for mark in (rule.not_found, rule.blocked) if mark]):
            return True
        check = request.signed_in
        return bool(check and not await exists(tab, check) and not await tab.settle(lambda: exists(tab, check)))
    finally:
        tab.frame = frame


async def _is_for_no_steps(tab: "Tab", rule: Rule) -> bool:
    """A page that another rule extracts, or one that rightly has no rows, may lack the steps' targets."""
    if rule.when and not await exists(tab, rule.when):
        return True
    if isinstance(rule.empty, Selector) and await exists(tab, rule.empty):
        return not any([await exists(tab, selector) for selector in row_selectors(rule)])
    return False

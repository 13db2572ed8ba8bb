"""A crawl's records, as outputs and streams read them."""

from collections.abc import Iterator

from spa_crawler.dataset import Stored
from spa_crawler.store.changes import differing, given_out, is_surely_gone
from spa_crawler.store.crawls import Crawl

# Twins are told apart on reading, so that taking back one page's records brings another's to light.
_IS_FIRST_TWIN = (
    "NOT EXISTS (SELECT 1 FROM records other WHERE other.crawl = r.crawl AND other.twin = r.twin "
    "AND (other.provisional, other.id) < (r.provisional, r.id))"
)
_BATCH = 500


def records(crawl: Crawl, rule: str | None = None) -> Iterator[Stored]:
    """In the order in which their pages were found."""
    query = f"SELECT name, rule, json {given_out(crawl.id)} AND rule = coalesce(?, rule) ORDER BY url, id"
    rows = crawl.database.stream(query, rule)
    for name, its_rule, json in rows:
        yield Stored(name, its_rule, crawl.seal.open(json))


def records_after(crawl: Crawl, cursor: int, *, provisional: bool) -> tuple[list[str], int]:
    """The next few in the order in which they were stored, and the cursor to go on from."""
    # `crawl + 0` keeps the planner on the primary key, where the cursor is.
    rows = crawl.database.execute(
        f"SELECT id, CASE WHEN provisional = ? AND {_IS_FIRST_TWIN} THEN json END FROM records r "
        "WHERE id > ? AND crawl + 0 = ? ORDER BY id LIMIT ?",
        *(int(provisional), cursor, crawl.id, _BATCH),
    )
    return [crawl.seal.open(json) for _, json in rows if json is not None], rows[-1][0] if rows else cursor


def pages(crawl: Crawl) -> Iterator[bytes]:
    for (page,) in crawl.database.stream("SELECT page FROM pages WHERE crawl = ? ORDER BY url", crawl.id):
        yield page


def changes(crawl: Crawl, earlier: Crawl | None, complete: bool, rule: str | None) -> Iterator[tuple[str, Stored]]:
    """The records that were added, changed or removed. None is removed because its page could not be read."""
    gone = "1 = 1" if complete else is_surely_gone(crawl.id)
    source = differing(crawl.id, earlier.id if earlier else None, among="rule = coalesce(?, rule)")
    rows = crawl.database.stream(
        "SELECT CASE WHEN old IS NULL THEN 'added' WHEN new IS NULL THEN 'removed' ELSE 'changed' END, "
        f"name, rule, json {source} WHERE new IS NOT NULL OR {gone} ORDER BY crawl DESC, url, id",
        rule,
    )
    for change, name, its_rule, json in rows:
        yield change, Stored(name, its_rule, crawl.seal.open(json))

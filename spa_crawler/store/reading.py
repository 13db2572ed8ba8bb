"""A crawl's records, as outputs and streams read them."""

from collections.abc import Iterator

from spa_crawler.dataset import Stored
from spa_crawler.store.crawls import Crawl
from spa_crawler.store.values import DEAD_LINK, REDIRECTED

# Twins are told apart on reading, so that taking back one page's records brings another's to light.
_IS_FIRST_TWIN = (
    "NOT EXISTS (SELECT 1 FROM records other WHERE other.crawl = r.crawl AND other.twin = r.twin "
    "AND (other.provisional, other.id) < (r.provisional, r.id))"
)
_BATCH = 500


def given_out(crawl: Crawl) -> str:
    """The FROM and WHERE of all a crawl's first twins, as `r`. One scan of the index finds those that have others."""
    order = "provisional * 1000000000000000 + id"
    return (
        f"FROM records r LEFT JOIN (SELECT twin AS shared, min({order}) AS first FROM records WHERE crawl = {crawl.id} "
        f"GROUP BY twin HAVING count(*) > 1) twins ON shared = twin WHERE crawl = {crawl.id} "
        f"AND (first IS NULL OR first = {order})"
    )


def records(crawl: Crawl, rule: str | None = None) -> Iterator[Stored]:
    """In the order in which their pages were found."""
    query = f"SELECT name, rule, json {given_out(crawl)} AND rule = coalesce(?, rule) ORDER BY url, id"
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
    page_was_read = (
        "EXISTS (SELECT 1 FROM urls was JOIN urls is_now ON is_now.key = was.key WHERE was.id = r.url AND "
        "is_now.crawl = ? AND (is_now.state = 'done' OR is_now.state = 'skipped' AND is_now.reason IN (?, ?)))"
    )
    # A keyed row may just have moved to a page that failed, so only an unkeyed one is missed by its own page.
    gone = "1 = 1" if complete else f"r.name <> r.twin AND {page_was_read}"
    sides = [f"SELECT name, id, digest, crawl, rule {given_out(side)}" for side in (crawl, earlier) if side]
    rows = crawl.database.stream(
        f"""
        WITH sides AS ({" UNION ALL ".join(sides)}), pairs AS (
            SELECT max(CASE WHEN crawl = ? THEN id END) AS new, max(CASE WHEN crawl <> ? THEN id END) AS old
            FROM sides WHERE rule = coalesce(?, rule) GROUP BY name HAVING count(*) = 1 OR min(digest) <> max(digest)
        )
        SELECT CASE WHEN old IS NULL THEN 'added' WHEN new IS NULL THEN 'removed' ELSE 'changed' END, name, rule, json
        FROM pairs JOIN records r ON r.id = coalesce(new, old)
        WHERE new IS NOT NULL OR {gone} ORDER BY crawl DESC, url, id
        """,
        *(crawl.id, crawl.id, rule),
        *(() if complete else (crawl.id, DEAD_LINK, REDIRECTED)),
    )
    for change, name, its_rule, json in rows:
        yield change, Stored(name, its_rule, crawl.seal.open(json))

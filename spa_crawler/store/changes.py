"""The SQL that picks a crawl's records, and pairs them with those before it.

Records that an incomplete crawl could neither find nor call removed are in doubt. They are kept under the negative of
its number, and the next crawl's changes count from them too.
"""

from spa_crawler.store.database import Database
from spa_crawler.store.values import DEAD_LINK, REDIRECTED


def given_out(crawl: int) -> str:
    """The FROM and WHERE of all a crawl's first twins, as `r`. One scan of the index finds those that have others."""
    order = "provisional * 1000000000000000 + id"
    return (
        f"FROM records r LEFT JOIN (SELECT twin AS shared, min({order}) AS first FROM records WHERE crawl = {crawl} "
        f"GROUP BY twin HAVING count(*) > 1) twins ON shared = twin WHERE crawl = {crawl} "
        f"AND (first IS NULL OR first = {order})"
    )


def differing(crawl: int, earlier: int | None, among: str = "1 = 1") -> str:
    """The FROM of the records that differ, as `r`, with the ids `new` and `old`."""
    numbers = (crawl,) if earlier is None else (crawl, earlier, -earlier)
    sides = " UNION ALL ".join(f"SELECT name, id, digest, crawl, rule {given_out(number)}" for number in numbers)
    return (
        f"FROM (SELECT max(CASE WHEN crawl = {crawl} THEN id END) AS new, "
        f"max(CASE WHEN crawl <> {crawl} THEN id END) AS old FROM ({sides}) sides WHERE {among} "
        "GROUP BY name HAVING count(*) = 1 OR min(digest) <> max(digest)) pairs "
        "JOIN records r ON r.id = coalesce(new, old)"
    )


def is_surely_gone(crawl: int) -> str:
    """Of an `r` that an incomplete crawl lacks. A keyed row may just have moved to a page that failed."""
    return (
        "r.name <> r.twin AND EXISTS (SELECT 1 FROM urls was JOIN urls is_now ON is_now.key = was.key "
        f"WHERE was.id = r.url AND is_now.crawl = {crawl} AND (is_now.state = 'done' OR is_now.state = 'skipped' "
        f"AND is_now.reason IN ('{DEAD_LINK}', '{REDIRECTED}')))"
    )


def keep_doubtful(database: Database, crawl: int, earlier: int) -> None:
    """Call it before `earlier` is erased."""
    doubtful = f"SELECT old {differing(crawl, earlier)} WHERE new IS NULL AND NOT ({is_surely_gone(crawl)})"
    database.execute(f"UPDATE records SET crawl = ? WHERE id IN ({doubtful})", -crawl)

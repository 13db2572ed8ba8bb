import json

from spa_crawler.authoring.proposal import Proposer
from spa_crawler.engine import Probe
from tests.engine.crawling import crawl, rule_set

MENU = "<nav>" + "".join(f"<a href='/about/{n}'>About our company, part {n}</a>" for n in range(12)) + "</nav>"


async def proposed_records(server, fetch="http", path="/", **wanted):
    """What a crawl with the proposed rules gives, unedited."""
    async with Probe(rule_set(server, rules=[], fetch=fetch)) as probe:
        drafts = await Proposer(probe, wanted).drafts(server.url + path)
    crawled = await crawl(rule_set(server, *(draft.data() for draft in drafts), fetch=fetch, start=server.url + path))
    assert crawled.summary.ok
    bare = [{name: value for name, value in record.items() if name[0] != "_"} for record in crawled.records]
    return sorted(bare, key=json.dumps)

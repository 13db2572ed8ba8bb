"""Visiting a page under a changed rule."""

from spa_crawler.engine import Probe
from spa_crawler.model import Extraction, Page
from spa_crawler.rules import Rule, RuleSet


def with_rules(rules: RuleSet, *chosen: Rule) -> RuleSet:
    return rules.model_copy(update={"rules": chosen})


async def visit_with(probe: Probe, url: str, *chosen: Rule, inspect: bool = False) -> tuple[Page, Extraction]:
    """The browser, its session and robots.txt are those that the probe has already."""
    return await probe.under(with_rules(probe.rules, *chosen)).visit(url, inspect)

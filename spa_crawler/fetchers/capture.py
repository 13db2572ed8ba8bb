"""What the browser keeps only if the rules ask for it. A saved page serves other rules only if they ask the same."""

import re

from spa_crawler.rules import Rule, RuleSet, Selector, Step

_ALL_LINKS = Selector.parse("a[href], area[href]")
_MAY_SELECT_CODE = re.compile(r"script|style|\*(?!=)|text\(\)|node\(\)|:contains|\[type|-child", re.IGNORECASE)


def gathers(step: Step) -> bool:
    """Whether rows that leave the DOM during this step are kept."""
    return step.action == "scroll" or step.all or step.repeat is not None


def is_watched(rule: Rule) -> bool:
    """Whether rows and links are gathered on the way, and not only read at the end."""
    return bool(rule.open) or any(map(gathers, rule.steps))


def link_selectors(rule: Rule) -> list[Selector]:
    """Their links are gathered while steps run."""
    if rule.follow is None or any(follow.all for follow in rule.follow):
        return [_ALL_LINKS]
    return [follow.selector for follow in rule.follow if follow.selector]


def reads_page(rule: Rule) -> bool:
    """Then the page around each opened row is kept."""
    return any(field.source == "page" for field in rule.all_fields())


def may_read_code(rules: RuleSet) -> bool:
    if rules.plugins or any(rule.callback for rule in rules.rules):
        return True
    marks = [rules.login.check] if rules.login else []
    for rule in rules.rules:
        fields = list(rule.all_fields())
        if any(field.type == "html" or (field.regex and not field.selectors and not field.source) for field in fields):
            return True
        marks += [selector for field in fields for selector in field.selectors]
        named = (rule.when, rule.not_found, rule.blocked, rule.empty, *(one.selector for one in rule.follow or ()))
        marks += [selector for selector in named if selector and not isinstance(selector, bool)]
    return any(mark and _MAY_SELECT_CODE.search(mark.text) for mark in marks)

"""Rule sets: the language that users type, read and checked before any request."""

from spa_crawler.rules.fields import Field
from spa_crawler.rules.loading import load, parse
from spa_crawler.rules.matchers import Matcher
from spa_crawler.rules.objects import import_object
from spa_crawler.rules.regexes import Regex
from spa_crawler.rules.rule import Expect, Follow, Rule, Via
from spa_crawler.rules.rule_set import RuleSet, start_links
from spa_crawler.rules.schema import json_schema
from spa_crawler.rules.scope import Scope
from spa_crawler.rules.selectors import Selector
from spa_crawler.rules.settings import BrowserSettings, Login, Setup
from spa_crawler.rules.steps import Step, Wait
from spa_crawler.rules.templates import fill_template, placeholders

__all__ = [
    "BrowserSettings",
    "Expect",
    "Field",
    "Follow",
    "Login",
    "Matcher",
    "Regex",
    "Rule",
    "RuleSet",
    "Scope",
    "Selector",
    "Setup",
    "Step",
    "Via",
    "Wait",
    "fill_template",
    "import_object",
    "json_schema",
    "load",
    "parse",
    "placeholders",
    "start_links",
]

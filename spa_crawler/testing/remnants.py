"""Secrets too short or too common to replace all over a page, hidden in the places where they act as secrets."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from spa_crawler.model import Page
from spa_crawler.rules import RuleSet
from spa_crawler.testing.secrets import HIDDEN_VALUE, PASSWORD_FIELD, SESSION_COOKIE, TOKEN_HEADER
from spa_crawler.text import spellings

# Apps look for these before they draw, and they tell nothing about the user.
_FLAG = re.compile(r"(?i:true|false|yes|no|null)|[01]?|[a-z]{2}([-_][A-Z]{2})?")


def without_remnants(page: Page, rules: RuleSet) -> Page:
    """For a page that the scrubber has been through."""
    responses = page.responses
    if typed := _typed_secrets(rules):
        forms = {form for text in typed for form in (*spellings(text), json.dumps(text)[1:-1])}
        any_form = b"|".join(re.escape(form.encode()) for form in forms)
        whole_value = re.compile(rb'(?:^|(?<==)|(?<=":")|(?<=": ")|(?<=\r\n\r\n))(?:%s)(?=[&"\r]|\Z)' % any_form)
        responses = tuple(
            replace(call, request_body=whole_value.sub(HIDDEN_VALUE.encode(), call.request_body)) for call in responses
        )
    return replace(page, responses=responses, session=page.session and _session(page.session, rules))


def _typed_secrets(rules: RuleSet) -> set[str]:
    secrets = rules.secrets
    steps = [*(rules.login.steps if rules.login else ()), *(step for rule in rules.rules for step in rule.steps)]
    return {
        step.fill.text
        for step in steps
        if step.fill and step.fill.text and (step.fill.text in secrets or PASSWORD_FIELD.search(str(step.target)))
    }


def _session(session: Mapping[str, Any], rules: RuleSet) -> dict[str, Any]:
    cookies = [
        _hidden(cookie) if rules.login or SESSION_COOKIE.search(cookie["name"]) else cookie
        for cookie in session["cookies"]
        if cookie["name"] not in rules.cookies  # A replay gets those from the rule set.
    ]
    origins = [
        {key: items if key == "origin" else list(map(_stored, items)) for key, items in origin.items()}
        for origin in session["origins"]
    ]
    return {"cookies": cookies, "origins": origins}


def _stored(entry: dict[str, str]) -> dict[str, str]:
    is_named = TOKEN_HEADER.search(entry["name"].lower()) or PASSWORD_FIELD.search(entry["name"])
    return _hidden(entry) if is_named and entry["value"].isalnum() else entry


def _hidden(entry: dict[str, str]) -> dict[str, str]:
    is_safe = HIDDEN_VALUE in entry["value"] or _FLAG.fullmatch(entry["value"])
    return entry if is_safe else entry | {"value": HIDDEN_VALUE}

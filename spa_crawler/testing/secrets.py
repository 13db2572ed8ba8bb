"""Finding what must stay out of a fixture, and taking it out of a page."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import unquote, unquote_plus

from spa_crawler import urls
from spa_crawler.fetchers.credentials import split_credentials
from spa_crawler.model import Exchange, Link, Page, Row
from spa_crawler.rules import RuleSet
from spa_crawler.testing.scrubber import Scrubber, is_plain_word
from spa_crawler.testing.variables import can_be_hidden, is_vocabulary, stand_in

HIDDEN_VALUE = "hidden"  # In place of a secret that has no stand-in of its own.

_PASSWORD = r"(?:pass(?:word|wd|phrase|code)?|pwd|pin|secret)"
_CREDENTIAL = (
    r"(?:password|passwd|(?:access|refresh|id|auth|session|csrf|xsrf|authenticity)[_-]?token|api[_-]?key"
    r"|client[_-]?secret|authorization|(?:php|j)?sess(?:ion)?[_-]?id)"
)
_CREDENTIAL_NAME = re.compile(rf"{_CREDENTIAL}\Z", re.I)
_LONGEST_NAME = 20
_ASSIGNED = re.compile(r"""(?:": ?\\?"|=|" (?:content|value)=")(?=([\w.~+/%-]{8,}=*)(?![\w(]))""")
_JWT = re.compile(r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*")
PASSWORD_FIELD = re.compile(rf"(?<![a-z]){_PASSWORD}(?![a-z])|password", re.I)
_SENT_PASSWORD = re.compile(
    rf"""((?:(?<![a-z]){_PASSWORD}|password)(?:(?:%5D|\])?=|(": ?")|("\r\n\r\n)))"""
    r"""(?(2)(?:[^"\\]|\\.)*|(?(3)[^\r]*|[^&#]*))""".encode(),
    re.I,
)
_CREDENTIAL_HEADER = re.compile(r"cookie|authorization|authenticat")
TOKEN_HEADER = re.compile(r"auth|token|key|secret|session|csrf|xsrf|signature")
# These describe a transfer that is over, or would stop a changed body from running.
_TRANSFER_HEADER = re.compile(
    r"content-(length|encoding|digest|security-policy.*)|transfer-encoding|connection|keep-alive|date|server|vary|age"
    r"|etag|expires|accept-ranges|alt-svc|nel|report-to|reporting-endpoints|strict-transport-security|cf-ray"
)
SESSION_COOKIE = re.compile(r"sid|sess|auth|token|key|user|login|secret|pass", re.I)
_PUBLIC_VALUE = re.compile(r"[\w.+-]+/[\w.+*-]+([,;].*)?|XMLHttpRequest|no-cache")
_CODE = ("script", "stylesheet")


def written_in(rules: RuleSet) -> dict[str, str]:
    """Each value in the rule set that may be secret, by a stand-in that names its place."""
    places = {stand_in("cookie", name): value for name, value in rules.cookies.items()}
    for number, headers in enumerate(rules.headers, 1):
        for name, value in headers.values.items():
            if value in rules.secrets and not (
                _PUBLIC_VALUE.fullmatch(value) and not TOKEN_HEADER.search(name.lower())
            ):
                is_scheme = name.lower().endswith("authorization") and " " in value
                places[stand_in("header", name, number)] = value.partition(" ")[2] if is_scheme else value
    steps = [("login", rules.login.steps if rules.login else ()), ("setup", rules.setup.steps if rules.setup else ())]
    for owner, some in (*steps, *((f"typed {rule.name}", rule.steps) for rule in rules.rules)):
        places |= {stand_in(owner, number): step.fill.text for number, step in enumerate(some, 1) if step.fill}
    return places


def stand_ins_for(rules: RuleSet, page: Page, of_variables: Mapping[str, str]) -> dict[str, str]:
    """The stand-in for each secret that the rule set or the page holds."""
    found = dict(of_variables)
    seen = [*page.credentials, *(unquote(value) for _, value in _named_in(page))]
    passwords = [
        step.fill.text
        for steps in (rules.setup.steps if rules.setup else (), *(rule.steps for rule in rules.rules))
        for step in steps
        if step.fill
        and step.target
        and (PASSWORD_FIELD.search(step.target.text) or _is_only_sent(step.fill.text, page))
    ]
    places = written_in(rules)
    mentions = Counter(places.values())
    variables = [value for value in rules.variables.values() if can_be_hidden(value)]
    for name, value in places.items():
        is_secret = value in rules.secrets or value in passwords or value in seen
        is_own = not any(variable in value for variable in variables)
        if is_secret and is_own and can_be_hidden(value) and not is_vocabulary(value, rules, mentions[value]):
            found.setdefault(value, name)
    headers = [value for group in rules.headers for value in group.values.values()]
    others = [value for value in sorted(rules.secrets) if value not in (*headers, *mentions, *variables)]
    # A cookie that remembers the page's address must not rename the page.
    address = urls.split(page.url)
    known = Scrubber(found)
    numbers: Counter[str] = Counter()
    for kind, value in (*(("secret", value) for value in others), *_tokens_in(page)):
        is_new = value not in found and (known.text(value) == value or kind == "token")
        is_public = value in address.origin + address.path or is_vocabulary(value, rules, int(kind == "secret"))
        if is_new and can_be_hidden(value) and not is_public:
            numbers[kind] += 1
            found[value] = stand_in(kind, numbers[kind])
    return found


def without_passwords(sent: bytes) -> bytes:
    """What a form sends under a name such as "password" is hidden there, however short or common it is."""
    return _SENT_PASSWORD.sub(rb"\1" + HIDDEN_VALUE.encode(), sent)


def clean_url(url: str, scrubber: Scrubber) -> str:
    address, mark, query = scrubber.text(split_credentials(url)[0]).partition("?")
    return f"{address}{mark}{without_passwords(query.encode()).decode()}"


def clean_link(link: Link, scrubber: Scrubber) -> Link:
    body = link.body and without_passwords(scrubber.data(link.body.encode())).decode()
    return replace(link, url=clean_url(link.url, scrubber), body=body, carried=scrubber.value(link.carried))


def clean_page(page: Page, scrubber: Scrubber) -> Page:
    rows = page.rows and tuple(Row(scrubber.text(row.markup), row.slot, scrubber.data(row.page)) for row in page.rows)
    return replace(
        page,
        url=clean_url(page.url, scrubber),
        requested_url=clean_url(page.requested_url, scrubber),
        body=scrubber.data(page.body),
        headers=_clean_headers(page.headers, scrubber),
        frame=page.frame and clean_page(page.frame, scrubber),
        rows=rows,
        links=tuple(clean_url(url, scrubber) for url in page.links),
        responses=tuple(_clean_exchange(exchange, scrubber) for exchange in page.responses),
        failed_calls=tuple(_clean_exchange(exchange, scrubber) for exchange in page.failed_calls),
        warnings=tuple(map(scrubber.text, page.warnings)),
        session=page.session and _clean_session(page.session, page.url, scrubber),
        credentials=(),
    )


def _is_only_sent(typed: str, page: Page) -> bool:
    """Text that was posted and never shown may be a password, whatever its field is called."""
    scrubber = Scrubber({typed: "hidden"})

    def is_in(bodies: Iterable[bytes]) -> bool:
        return any(scrubber.data(body) != body for body in bodies)

    shown = (page.body, *(exchange.body for exchange in page.responses))
    return is_in(exchange.request_body for exchange in page.responses) and not is_in(shown)


def _clean_exchange(exchange: Exchange, scrubber: Scrubber) -> Exchange:
    return replace(
        exchange,
        url=clean_url(exchange.url, scrubber),
        request_body=without_passwords(scrubber.data(exchange.request_body)),
        headers=_clean_headers(exchange.headers, scrubber),
        body=scrubber.data(exchange.body),
    )


def _clean_headers(headers: Mapping[str, str], scrubber: Scrubber) -> dict[str, str]:
    return {
        name: scrubber.text(value)
        for name, value in headers.items()
        if not _CREDENTIAL_HEADER.search(name) and not _TRANSFER_HEADER.fullmatch(name)
    }


def _clean_session(session: Mapping[str, Any], url: str, scrubber: Scrubber) -> dict[str, Any]:
    """What a page's scripts could read, since many apps look for a token before they draw anything."""
    real, shown = urls.split(url), urls.split(clean_url(url, scrubber))
    place = {"domain": shown.hostname, "path": "/", "secure": shown.scheme == "https"}
    cookies = [
        {"name": cookie["name"], "value": cookie["value"], **place}
        for cookie in session.get("cookies", ())
        if not cookie.get("httpOnly") and f".{real.hostname}".endswith(f".{cookie['domain'].lstrip('.')}")
    ]
    origins = [
        {name: origin[name] for name in ("origin", "localStorage", "sessionStorage") if name in origin}
        for origin in session.get("origins", ())
    ]
    return {"cookies": scrubber.value(cookies), "origins": scrubber.value(origins)}


def _tokens_in(page: Page) -> Iterator[tuple[str, str]]:
    """Values that the site handed out, each with a word for its stand-in."""
    session = page.session or {}
    handed_out = [*page.credentials, *(cookie["value"] for cookie in session.get("cookies", ()))]
    handed_out += [re.sub(r"^(Bearer|Basic|Token) ", "", value, flags=re.I) for value in handed_out]
    for value in dict.fromkeys(unquote(value).strip('"') for value in handed_out):
        if not re.match(r"(Bearer|Basic|Token) ", value, re.I) and (len(value) >= 8 or _is_token(value, 5)):
            yield "token", value
    yield from (("token", one["value"]) for one in session.get("cookies", ()) if SESSION_COOKIE.search(one["name"]))
    for origin in session.get("origins", ()):
        for entry in (*origin.get("localStorage", ()), *origin.get("sessionStorage", ())):
            yield from (("token", token) for token in _stored_tokens(entry["name"], entry["value"]))
    for exchange in page.responses:
        for name, value in exchange.headers.items():
            if TOKEN_HEADER.search(name) and _is_token(value) and not name.startswith("access-control"):
                yield "token", value
    for name, value in _named_in(page):
        if _is_token(value):
            yield name, unquote(value) if "+" in value else unquote_plus(value)


def _named_in(page: Page) -> Iterator[tuple[str, str]]:
    """Values beside a name such as "access_token". A script's own are public, and the same for every visitor."""
    texts = [page.url, page.body.decode(errors="replace")]
    for exchange in page.responses:
        if exchange.resource not in _CODE:
            texts += [exchange.url, *(body.decode(errors="replace") for body in (exchange.request_body, exchange.body))]
    for text in texts:
        for value in _ASSIGNED.finditer(text):  # Many times faster than searching for the names.
            before = text[max(value.start() - _LONGEST_NAME, 0) : value.start()].removesuffix("\\")
            if name := _CREDENTIAL_NAME.search(before):
                yield name[0], value[1]
        yield from (("jwt", token) for token in _JWT.findall(text))


def _stored_tokens(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, str) and value.startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, dict):
        yield from (token for key, item in value.items() for token in _stored_tokens(key, item))
    elif isinstance(value, list):
        yield from (token for item in value for token in _stored_tokens(name, item))
    elif isinstance(value, str):
        is_named = TOKEN_HEADER.search(name.lower()) or PASSWORD_FIELD.search(name)
        if (is_named and len(value) >= 6) or _is_token(value, 16):
            yield value


def _is_token(value: str, shortest: int = 8) -> bool:
    """Not a word, a phrase, a number or an address."""
    is_word = is_plain_word(value) or (len(value) < 12 and not any(map(str.isdigit, value)))
    return len(value) >= shortest and not is_word and not re.search(r"\s|^/|://|^[\d:.TZ+-]+$", value)

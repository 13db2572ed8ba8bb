"""What the fetchers share: who may get which header and cookie, the proxies and the address guard."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from spa_crawler.errors import FetchError, Refused
from spa_crawler.fetchers.cookies import Cookies
from spa_crawler.fetchers.credentials import basic_auth, split_credentials
from spa_crawler.fetchers.guard import Guard, origin
from spa_crawler.fetchers.proxies import Proxies
from spa_crawler.rules import RuleSet, Scope
from spa_crawler.urls import resolve, split

if TYPE_CHECKING:
    from spa_crawler.fetchers.relay import Relay


class Network:
    def __init__(self, rules: RuleSet, scope: Scope) -> None:
        self.rules = rules
        self.scope = scope
        self.user_agent = rules.user_agent
        self.proxies = Proxies(rules.proxy)
        self._logins = {place: basic_auth(credentials) for place, credentials in scope.credentials.items()}
        self.has_headers = bool(rules.headers or self._logins)
        self._relay: Relay | None = None
        self._jar: Cookies | None = None
        # Downloads and plain pages may need what a rendered page was given. A login's state is shared anyway.
        self.shares_cookies = rules.login is None and _makes_plain_requests(rules)
        self._allowed_hosts = {split(f"http://{host}").hostname for host in scope.allowed_hosts}
        self.guard = Guard(scope.origins, _named_urls(rules), self._scope_names, proxied=bool(self.proxies))

    @property
    def jar(self) -> Cookies:
        """The cookies that plain requests have gathered."""
        if self._jar is None:  # aiohttp's jar needs a running loop.
            self._jar = Cookies()
        return self._jar

    def headers_for(self, url: str) -> dict[str, str]:
        """The rule set's headers that may go to this URL."""
        if not self.has_headers:
            return {}
        headers = {}
        if login := self._logins.get(split(url).origin):
            headers["authorization"] = ("Authorization", login)
        for group in self.rules.headers:
            if group.match.matches(url) if group.match else self.scope.covers_host(url):
                headers |= {name.lower(): (name, value) for name, value in group.values.items()}
        return dict(headers.values())

    def cookies_for(self, url: str) -> dict[str, str]:
        """The rule set's cookies that may go to this URL."""
        return dict(self.rules.cookies) if self.rules.cookies and self.scope.covers_host(url) else {}

    def cookies(self) -> list[dict[str, Any]]:
        """The rule set's cookies for the hosts in scope, in Playwright's form."""
        if not self.rules.cookies:
            return []
        secure_only: dict[str, bool] = {}
        for scheme, host, *_ in map(split, self.scope.origins):
            for twin in (host, host.removeprefix("www."), f"www.{host}"):
                if (url := resolve(f"{scheme}://{twin}")) and self.scope.covers_host(url):
                    name = split(url).hostname
                    secure_only[name] = secure_only.get(name, True) and scheme == "https"
        for host in sorted(self._allowed_hosts):
            domain = host[1:] if host.startswith("*.") else host
            if "*" not in domain and "%" not in domain and "{" not in domain:
                secure_only.setdefault(domain, False)
        return [
            {"name": name, "value": value, "domain": domain, "path": "/", "secure": secure}
            for domain, secure in secure_only.items()
            for name, value in self.rules.cookies.items()
        ]

    async def browser_proxy(self) -> dict[str, str] | None:
        """The `proxy` of a new browser context, through which it gets the guard and the rule set's proxies."""
        bypass = {"bypass": "<-loopback>"}  # Chromium would otherwise reach loopback directly.
        if self.rules.browser.endpoint:  # A remote browser cannot reach the relay.
            if (proxy := self.proxies.next()) is None:
                return None
            server, credentials = split_credentials(proxy)
            user, _, password = credentials.partition(":")
            login = {"username": unquote(user), "password": unquote(password)} if credentials else {}
            return {"server": server, **login, **bypass}
        await self.guard.prepare()
        if not (self.guard.active or self.proxies):
            return None
        if self._relay is None:
            from spa_crawler.fetchers.relay import Relay

            self._relay = Relay(self.guard, self.proxies, self.rules.timeout)
        return {"server": self._relay.url, **bypass}

    def explain(self, url: str) -> FetchError | Refused | None:
        """The real cause of a browser's failure to connect, if the relay knows it."""
        return self._relay.explain(url) if self._relay and resolve(url) else None

    async def aclose(self) -> None:
        relay, self._relay = self._relay, None
        if relay:
            await relay.aclose()

    def _scope_names(self, host: str, port: int) -> bool:
        """A wildcard names no host: whoever controls one subdomain could point it anywhere."""
        parts = split(origin(host, port))
        return parts.hostname in self._allowed_hosts and any(
            self.scope.covers_host(f"{scheme}://{parts.hostname}:{port}/") for scheme in ("http", "https")
        )


def _makes_plain_requests(rules: RuleSet) -> bool:
    return rules.fetch == "http" or any(
        rule.fetch == "http" or any(field.type == "file" for field in rule.all_fields()) for rule in rules.rules
    )


def _named_urls(rules: RuleSet) -> Iterator[str]:
    sitemaps = () if isinstance(rules.sitemaps, bool) else rules.sitemaps
    entries = [rules.setup, rules.login, *(rule.via for rule in rules.rules)]
    for text in (*sitemaps, *(entry.url for entry in entries if entry)):
        if text and (url := resolve(text)):
            yield url

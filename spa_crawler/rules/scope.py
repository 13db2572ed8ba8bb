"""Which URLs a crawl may request."""

import re
from collections.abc import Iterator

from spa_crawler import urls
from spa_crawler.rules.matchers import Matcher, Pattern, RegexPattern, UrlPattern
from spa_crawler.rules.rule_set import RuleSet

_ADDRESS = re.compile(r"\[.*\](:\d+)?|[\d.:]+")


class Scope:
    def __init__(self, rules: RuleSet) -> None:
        self.origins = rules.survey.origins
        self.credentials = rules.survey.credentials
        self._home = {twin for origin in self.origins for twin in _twins(origin)}
        self._deny = rules.scope.deny
        self._allow = rules.scope.allow
        patterns = self._allow.patterns if self._allow else ()
        self._with_host = Matcher("scope.allow", tuple(filter(_names_host, patterns)))
        hosts = (pattern.host for pattern in patterns if isinstance(pattern, UrlPattern))
        self.allowed_hosts = tuple(dict.fromkeys(host.text for host in hosts if host))

    def allows(self, url: str) -> bool:
        allowed = self.names(url) if self._allow else urls.split(url).origin in self._home
        return allowed and not self.denies(url)

    def denies(self, url: str) -> bool:
        return self._deny is not None and self._deny.matches(url, unsure=True)

    def names(self, url: str) -> bool:
        """Whether `scope.allow` itself lets the URL in."""
        if self._allow is None:
            return False
        return (self._allow if urls.split(url).origin in self._home else self._with_host).matches(url)

    def covers_host(self, url: str) -> bool:
        """Whether the URL's host is in scope, whatever the path."""
        parts = urls.split(url)
        for pattern in self._deny.candidates(url) if self._deny else ():
            if isinstance(pattern, UrlPattern) and pattern.is_whole_host and pattern.read(url) is not None:
                return False
        if parts.origin in self._home:
            return True
        for pattern in self._with_host.candidates(url):
            if isinstance(pattern, UrlPattern) and pattern.host and pattern.host.read(parts) is not None:
                return True
        return self._with_host.matches(url)


def _names_host(pattern: Pattern) -> bool:
    return pattern.names_host if isinstance(pattern, RegexPattern) else pattern.host is not None


def _twins(origin: str) -> Iterator[str]:
    scheme, _, host = origin.partition("://")
    hosts = [host]
    if not _ADDRESS.fullmatch(host):
        hosts.append(host.removeprefix("www.") if host.startswith("www.") else f"www.{host}")
    for name in hosts:
        yield f"{scheme}://{name}"
        yield f"https://{name.removesuffix(':443')}"

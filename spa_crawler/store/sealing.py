"""Keeping the secrets in URLs out of the state, which must still give those URLs back."""

import re
from collections.abc import Iterable
from hashlib import blake2b
from operator import attrgetter

import orjson

from spa_crawler.model import Link
from spa_crawler.rules import RuleSet
from spa_crawler.text import HIDDEN, SHORTEST_SECRET, spellings

_MARK = re.compile("\uf8f0[0-9a-f]{6}\uf8f1")
_CREDENTIAL = re.compile(
    rf"([?&][\w.-]*?(?:key|token|secret|password|auth|sig|signature|app_?id)=)[^&#]*?{_MARK.pattern}[^&#]*",
    re.IGNORECASE,
)
_EXTRAS = ("method", "body", "carried", "kind", "listed", "named")
_extras_of = attrgetter(*_EXTRAS)
_PLAIN = _extras_of(Link(""))


class Seal:
    """Swaps each secret for a mark that only a run which knows the secret can swap back."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = {
            f"\uf8f0{blake2b(secret.encode(), digest_size=3).hexdigest()}\uf8f1": secret
            for secret in sorted(secrets, key=len, reverse=True)
        }

    @classmethod
    def of(cls, rules: RuleSet) -> "Seal":
        """Other secrets never enter a URL, and may be changed while a crawl's records must stay as they are."""
        written = [start.url or start.template or "" for start in rules.start]
        written += [follow.template or "" for rule in rules.rules for follow in rule.follow or ()]
        written += () if isinstance(rules.sitemaps, bool) else rules.sitemaps
        forms = {form for secret in rules.secrets if len(secret) >= SHORTEST_SECRET for form in spellings(secret)}
        return cls(form for form in forms if any(form in url for url in written))

    def close(self, text: str) -> str:
        for mark, secret in self._secrets.items():
            text = text.replace(secret, mark)
        return text

    def open(self, text: str) -> str:
        return _MARK.sub(lambda mark: self._secrets.get(mark[0], HIDDEN), text) if "\uf8f0" in text else text

    def without_credentials(self, url: str) -> str:
        """For outputs. Other secrets stay, since a variable may as well hold a path or a search term."""
        return self.open(_CREDENTIAL.sub(rf"\1{HIDDEN}", self.close(url))) if self._secrets else url

    def close_link(self, link: Link) -> tuple[str, str | None]:
        """The URL, and whatever else is not the default as JSON."""
        pairs = zip(_EXTRAS, _extras_of(link), _PLAIN, strict=True)
        extras = {name: value for name, value, plain in pairs if value != plain}
        return self.close(link.url), self.close(orjson.dumps(extras, default=dict).decode()) if extras else None

    def open_link(self, url: str, extras: str | None) -> Link:
        return Link(self.open(url), **(orjson.loads(self.open(extras)) if extras else {}))

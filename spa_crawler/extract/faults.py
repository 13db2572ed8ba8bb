"""The one way in which reading fails."""

from spa_crawler.text import printable

_SHOWN = 60


class Unreadable(Exception):
    """A page or value cannot be read. `cause` is a few fixed words; `detail` is about this one."""

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(cause, detail)
        self.cause, self.detail = cause, detail or cause


def quoted(value: object) -> str:
    """A site's text, short and safe enough for a message."""
    text = str(value)
    return f'"{printable(text[:_SHOWN])}{"…" if len(text) > _SHOWN else ""}"'

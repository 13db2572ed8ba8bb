"""Text that a page shows in place of a value that has not come yet."""

import re

_WAITING = (
    "(?:loading|please wait|fetching|lädt|wird geladen|cargando|chargement|caricamento|carregando|"
    "загрузка|加载中|読み込み中)"
)
_DOTS = r"(?:\.\.\.?|…)"
_SURE = re.compile(rf"{_WAITING}(?:[\w ,]{{0,30}}{_DOTS}|\.?)|\.\.\.|…", re.IGNORECASE)
_LIKELY = re.compile(rf"\W*+(?:{_WAITING}\b.{{0,20}})?|\w+(?: \w+)? ?{_DOTS}", re.IGNORECASE)


def is_placeholder(value: object) -> bool:
    """Such as "Loading…", which hardly any real value is."""
    return isinstance(value, str) and _SURE.fullmatch(value) is not None


def may_be_placeholder(value: object) -> bool:
    """Also "—" or "Saving…": enough for a value that another is seen to replace."""
    return is_placeholder(value) or (isinstance(value, str) and _LIKELY.fullmatch(value) is not None)

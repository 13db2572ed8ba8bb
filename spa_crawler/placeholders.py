"""What a page shows in place of a value that has not come yet."""

import re
from collections import defaultdict
from html import unescape
from typing import Any

_WAITING = (
    "(?:loading|please wait|fetching|lädt|wird geladen|cargando|chargement|caricamento|carregando|"
    "загрузка|加载中|読み込み中)"
)
_DOTS = r"(?:\.\.\.?|…)"
_ONE_PIXEL = r"data:image/gif;base64,R0lGOD[ld][hd]AQAB\S*"
_SURE = re.compile(rf"{_WAITING}(?:[\w ,]{{0,30}}{_DOTS}|\.?)|\.\.\.|…|{_ONE_PIXEL}", re.IGNORECASE)
_LIKELY = re.compile(rf"\W*+(?:{_WAITING}\b.{{0,20}})?|\w+(?: \w+)? ?{_DOTS}", re.IGNORECASE)
_VALUE = rb"""=(?:"([^"]+)"|'([^']+)'|([^\s"'>]+))"""
_LATER_SOURCE = re.compile(rb"data-(?:(?:lazy-)?src(?:set)?|original|lazy)" + _VALUE)
_IMAGE = re.compile(rb"""<img\s(?:[^<>"']++|"[^"]*+"|'[^']*+')*+>""")
_SOURCE = re.compile(rb"\ssrc" + _VALUE)
_DOT_SEGMENTS = re.compile(r"^[./]*\.(?=/)")
_BLANK = re.compile(
    rb"^data:|(?<![a-z])(placeholder|spacer|lazyload|(blank|loading|lazy)(?![-_][a-z]))(?![a-z])[^/]*$", re.IGNORECASE
)


def first_placeholder(values: dict[str, Any] | list[Any], pictures: tuple[str, ...]) -> str | None:
    """A value such as "Loading…", or the address of one of the `stand_in_pictures`."""
    for value in values.values() if isinstance(values, dict) else values:
        if isinstance(value, str):
            if _SURE.fullmatch(value) or value.endswith(pictures):
                return value
        elif isinstance(value, (dict, list)) and (found := first_placeholder(value, pictures)):
            return found
    return None


def warning_of(placeholder: str) -> str:
    return f'"{placeholder[:80]}" looks like a placeholder'


def stand_in_pictures(markup: bytes) -> tuple[str, ...]:
    """The ends of the addresses that a lazy loader has yet to replace."""
    later: defaultdict[bytes, set[bytes]] = defaultdict(set)
    for image in _IMAGE.findall(markup) if _LATER_SOURCE.search(markup) else ():
        now, then = _value(_SOURCE, image), _value(_LATER_SOURCE, image)
        if then and now not in then:
            later[now].add(then)
    found = (source for source, real in later.items() if len(real) > 1 or _BLANK.search(source))
    ends = (_DOT_SEGMENTS.sub("", unescape(source.decode(errors="replace"))) for source in found)
    return tuple(end for end in ends if len(end) > 1)  # Real values end in "#" or "/" too.


def _value(attribute: re.Pattern[bytes], tag: bytes) -> bytes:
    found = attribute.search(tag)
    return b"".join(found.groups(b"")) if found else b""


def may_be_placeholder(value: object) -> bool:
    """Also "—" or "Saving…": enough for a value that another is seen to replace."""
    return isinstance(value, str) and bool(_SURE.fullmatch(value) or _LIKELY.fullmatch(value))

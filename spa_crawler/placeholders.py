"""What a page shows in place of a value that has not come yet."""

import re
from collections import defaultdict
from html import unescape

_WAITING = (
    "(?:loading|please wait|fetching|lädt|wird geladen|cargando|chargement|caricamento|carregando|"
    "загрузка|加载中|読み込み中)"
)
_DOTS = r"(?:\.\.\.?|…)"
_ONE_PIXEL = r"data:image/gif;base64,R0lGOD[ld][hd]AQAB\S*"
_SURE = re.compile(rf"{_WAITING}(?:[\w ,]{{0,30}}{_DOTS}|\.?)|\.\.\.|…|{_ONE_PIXEL}", re.IGNORECASE)
_LIKELY = re.compile(rf"\W*+(?:{_WAITING}\b.{{0,20}})?|\w+(?: \w+)? ?{_DOTS}", re.IGNORECASE)
_LATER_SOURCE = re.compile(rb' data-(?:src|srcset|original|lazy|lazy-src)="([^"]+)"')
_IMAGE = re.compile(rb'<img [^>"]*(?:"[^"]*"[^>"]*)*>')
_SOURCE = re.compile(rb' src="([^"]+)"')
_BLANK = re.compile(rb"^data:|(?<![a-z])(blank|placeholder|spacer|loading|lazy(load)?)(?![a-z])[^/]*$", re.IGNORECASE)


def stand_in_pictures(snapshot: bytes) -> tuple[str, ...]:
    """The ends of the addresses that a lazy loader has yet to replace."""
    later: defaultdict[bytes, set[bytes]] = defaultdict(set)
    for image in _IMAGE.findall(snapshot) if _LATER_SOURCE.search(snapshot) else ():
        now, then = _SOURCE.search(image), _LATER_SOURCE.search(image)
        if now and then and now[1] not in then[1]:
            later[now[1]].add(then[1])
    found = (source for source, real in later.items() if len(real) > 1 or _BLANK.search(source))
    return tuple(filter(None, (unescape(source.decode(errors="replace")).lstrip(".") for source in found)))


def is_placeholder(value: object) -> bool:
    """Such as "Loading…", which hardly any real value is."""
    return isinstance(value, str) and _SURE.fullmatch(value) is not None


def may_be_placeholder(value: object) -> bool:
    """Also "—" or "Saving…": enough for a value that another is seen to replace."""
    return is_placeholder(value) or (isinstance(value, str) and _LIKELY.fullmatch(value) is not None)

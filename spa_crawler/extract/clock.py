"""Finding the time of day, and its zone, in a text."""

import re
from datetime import time, timedelta, timezone

_AM = r"a\.? ?m\b\.?|午前|上午|凌晨|早上|오전|ص\b|π\.μ\.|पूर्वाह्न|oo\b|sa\b"
_PM = r"p\.? ?m\b\.?|午後|下午|中午|晚上|오후|م\b|μ\.μ\.|अपराह्न|os\b|ch\b"
# Names with one meaning only. After any other, such as IST or CST, the time is given without a zone.
_ZONES = {
    "z": 0,
    "ut": 0,
    "utc": 0,
    "gmt": 0,
    "wet": 0,
    "west": 1,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "mez": 1,
    "mesz": 2,
    "eet": 2,
    "eest": 3,
    "msk": 3,
    "sgt": 8,
    "hkt": 8,
    "jst": 9,
    "kst": 9,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
    "est": -5,
    "edt": -4,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
}
_ZONE = (
    rf"(?: ?uhr)?(?: ?\(?(?P<zone>{'|'.join(_ZONES)})(?![a-z])\)?)?"
    r"(?: ?(?P<sign>[-+−])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?![\d:]))?"
)


def _clock(after_hour: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?:(?:(?P<am_first>{_AM})|(?P<pm_first>{_PM})) ?(?=\d))?(?<![\d.])(?P<hour>\d\d?)"
        rf"(?:{after_hour}(?P<minute>\d\d|\d(?=[分분]))(?:[:.](?P<second>\d\d)(?:[.,](?P<part>\d+))?)?(?!\d)"
        rf"|(?= ?(?:[ap]\.? ?m\b|uhr\b|h\b|[時时点시])))(?: ?(?:(?P<am>{_AM})|(?P<pm>{_PM})))?{_ZONE}"
    )


CLOCK = _clock(r"(?::| ?[h時时点시] ?)")
DOTTED_CLOCK = _clock(r"\.")  # Only safe once the date is out of the text.


def time_of(found: re.Match[str]) -> time:
    """Raises ValueError for a time that does not exist."""
    hour = int(found["hour"])
    if hour <= 12 and (found["pm"] or found["pm_first"]):
        hour = hour % 12 + 12
    elif hour == 12 and (found["am"] or found["am_first"]):
        hour = 0
    zone = None
    if found["sign"]:
        if not found["zone"] and not found["minutes"]:
            raise ValueError("it may be a span of hours")
        offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
        west = found["sign"] != "+"
        if offset > timedelta(hours=14) or (west and not found["zone"] and not found["second"]):
            raise ValueError("it may be a span of hours")
        zone = timezone(-offset if west else offset)
    elif found["zone"]:
        zone = timezone(timedelta(hours=_ZONES[found["zone"]]))
    microseconds = int((found["part"] or "")[:6].ljust(6, "0"))
    return time(hour, int(found["minute"] or 0), int(found["second"] or 0), microseconds, zone)

"""Reading the one date in a text as ISO 8601. Nothing is guessed: a part that is missing or reads two ways fails."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache

from spa_crawler.extract.clock import CLOCK, DOTTED_CLOCK, time_of
from spa_crawler.extract.faults import Unreadable, quoted
from spa_crawler.extract.locales import find_locale, simplified

_LONGEST = 300
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[-+]\d\d(?::?\d\d)?)?)?|(?:19|20)\d{6}")
_UNIX = re.compile(r"\d{9,10}(?:\.\d+)?|(?P<milliseconds>\d{12,13})")
_PACKED = re.compile(r"20\d\d(?:0[1-9]|1[0-2])[0-3]\d[0-2]\d(?:[0-5]\d)?")  # As a Unix time it is not of our days.
_DAY = r"(?<!\d)(?P<day>\d\d?)(?!\d)(?:(?:st|nd|rd|th|er|re|e|º|°|-?го|-?е)(?![^\W\d]))?"
_MONTH = r"(?P<month>[^\s\d,./'()-]+(?:\.[ก-๛]| (?:ال)?(?:أول|ثاني))?)"
_YEAR = r"(?P<year>\d{4}|\d\d)(?![\d:])"
_WITH_NAMES = (
    re.compile(rf"(?<![\d:]){_DAY}[ ./-]*(?:de |of |d'|ב)?{_MONTH}[ ,./'،-]*(?:del? |[พค]\.ศ\. )?{_YEAR}"),
    re.compile(rf"(?<![^\W\d]){_MONTH}[ ./-]*(?:the )?{_DAY}[ ,/'-]+{_YEAR}"),
    re.compile(rf"(?<!\d)(?P<year>\d{{4}})(?: m\.)?[ ,./-]*{_MONTH}[ ./-]*{_DAY}"),
)
_WITH_UNITS = (
    re.compile(r"(?<!\d)(?P<year>\d{4}) ?[年년] ?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?)(?!\d)"),
    re.compile(r"(?<!\d)(?P<day>\d\d?) (?:thang|thg) (?P<month>\d\d?),? (?:năm )?(?P<year>\d{4})(?!\d)"),
)
_IN_DIGITS = re.compile(r"(?<!\d)(\d{4}|\d\d?) ?([./-]) ?(\d\d?) ?\2 ?(\d{4}|\d\d?)(?!\d)")
_LABEL = re.compile(
    r"^(?:last )?(?:(?:re)?posted|published|updated|added|edited|created|listed|modified):? ", re.IGNORECASE
)
_COMMON = "de fr es it pt nl sv da nb fi pl cs sk hu ro hr sl bg ru uk el tr id hi th ar he ca lt lv et"
_BUDDHIST_ERA = 543
_YEARS_AHEAD = 20  # A two-digit year further ahead than this is in the last century.


def read_date(text: str, language: str | None, now: float) -> str:
    """`now` is what "yesterday" counts from."""
    simple = simplified(text)
    try:
        if len(simple) > _LONGEST:
            raise ValueError("it is too long. Pick the date with `regex`")
        if _ISO.fullmatch(simple):
            return (datetime if ":" in simple else date).fromisoformat(simple).isoformat()
        if _PACKED.fullmatch(simple):
            raise ValueError("it may be a Unix time, or a day and its hour. Pick the day with `regex`")
        if unix := _UNIX.fullmatch(simple):
            return datetime.fromtimestamp(float(simple) / (1000 if unix["milliseconds"] else 1), UTC).isoformat()
        return _written(simple, language, datetime.fromtimestamp(now, UTC)).isoformat()
    except (ValueError, OverflowError) as error:
        raise Unreadable("not a date", f"{quoted(text)} is not a date: {error}") from None


def _written(text: str, language: str | None, now: datetime) -> date:
    rest = _folded(text)
    if clock := CLOCK.search(rest):
        rest = _without(clock)
    found = next(_readings(rest, language, now.year), None)
    if found is None:
        return _relative(text, language, now)
    span, days = found
    if not _is_year_sure(span, has_clock=clock is not None):
        raise ValueError(f'"{span["year"]}" may not be its year')
    rest = _without(span)
    if not clock and (clock := DOTTED_CLOCK.search(rest)):
        rest = _without(clock)
    if re.search(r"\d", rest):
        raise ValueError("it holds other numbers too. Pick one date with `regex`")
    if not days:
        raise ValueError("there is no such day")
    if len(days) > 1:
        either = " or ".join(sorted(map(date.isoformat, days)))
        raise Unreadable("ambiguous date", f"{quoted(text)} is an ambiguous date: {either}. Set `locale`")
    return datetime.combine(days.pop(), time_of(clock)) if clock else days.pop()


def _is_year_sure(span: re.Match[str], has_clock: bool) -> bool:
    """Two digits after a day and a month's name may end a range, as in "Jan 12-14", or count something else."""
    if span.re not in _WITH_NAMES or len(span["year"]) > 2 or span.string[span.start("year") - 1] == "'":
        return True
    first, second = sorted([span.span("day"), span.span("month")])
    gaps = span.string[first[1] : second[0]], span.string[second[1] : span.start("year")]
    marks = [re.sub("[^-–/]", "", gap) for gap in gaps]
    return marks[0] == marks[1] and (has_clock or not re.match(r" ?[^\W\d]{2}", span.string[span.end() :]))


def _without(found: re.Match[str]) -> str:
    return f"{found.string[: found.start()]} {found.string[found.end() :]}"


def _readings(text: str, language: str | None, this_year: int) -> Iterator[tuple[re.Match[str], set[date]]]:
    """Each place that looks like a date, with the days that it may mean."""

    def days(year: str, months: set[int], day: str) -> set[date]:
        number = _year(year, language, this_year)
        found = set()
        for month in months:
            with suppress(ValueError):
                found.add(date(number, month, int(day)))
        return found

    for pattern in _WITH_UNITS:
        if found := pattern.search(text):
            yield found, days(found["year"], {int(found["month"])}, found["day"])
    if found := _IN_DIGITS.search(text):
        first, mark, second, third = found.groups()
        readings = {}
        if len(first) == 4 or (len(first) == 2 and len(third) <= 2):
            readings["yMd"] = days(first, {int(second)}, third) if len(third) <= 2 else set()
        if len(first) <= 2 and len(third) > 1:
            readings["dMy"] = days(third, {int(second)}, first)
            readings["Mdy"] = days(third, {int(first)}, second)
        possible = set().union(*readings.values())
        order = _order(language) if len(possible) > 1 else ""
        # Those who put the month first do not write dots, so such a page is not in the locale that it claims.
        yield found, (order == "Mdy" and mark == "." and possible) or readings.get(order) or possible
    named = [found for pattern in _WITH_NAMES for found in pattern.finditer(text)]
    for languages in (language or "en", "en", _COMMON):
        for found in named:
            if months := _months(languages).get(found["month"]):
                yield found, days(found["year"], months, found["day"])


def _year(digits: str, language: str | None, this_year: int) -> int:
    year, prefix = int(digits), (language or "")[:2].lower()
    if prefix == "th" and (len(digits) == 2 or year > 2400):
        return year % 2500 + 2500 - _BUDDHIST_ERA if len(digits) == 2 else year - _BUDDHIST_ERA
    if len(digits) == 2:
        latest = this_year + _YEARS_AHEAD
        return latest - (latest - year) % 100
    if (year > 2400 and year != date.max.year) or (prefix in ("fa", "ar") and year < 1500):
        raise ValueError("its year is not of the Gregorian calendar")
    return year


@lru_cache(maxsize=64)
def _order(language: str | None) -> str:
    locale = find_locale(language)
    return "".join(dict.fromkeys(re.findall("[yMd]", locale.date_formats["short"].pattern))) if locale else ""


@lru_cache(maxsize=64)
def _months(languages: str) -> dict[str, set[int]]:
    months: dict[str, set[int]] = {"sept": {9}}
    for locale in filter(None, map(find_locale, languages.split())):
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in locale.months[context][width].items():
                    word = re.sub("^(?:de |d')", "", _folded(simplified(name))).rstrip(".")
                    months.setdefault(word, set()).add(number)
    return months


_ACCENTS = str.maketrans("áàâäçéèêëíîïóôöúûüı", "aaaaceeeeiiiooouuui", "\u0307")


def _folded(text: str) -> str:
    return text.lower().translate(_ACCENTS)


def _relative(text: str, language: str | None, now: datetime) -> date:
    """Such as "yesterday" or "vor 2 Stunden"."""
    base, lower = now.replace(microsecond=0, tzinfo=None), text.lower()
    if clock := CLOCK.search(lower) or DOTTED_CLOCK.search(lower):
        # Dateparser would take "14h30" for a span of time.
        day = None if re.search(r"\d", rest := _without(clock)) else _counted_from(base, rest, language)
        if day and day.time() == base.time():
            return datetime.combine(day, time_of(clock))
    moment = _counted_from(base, text, language)
    if moment is None:
        raise ValueError("no day, month and year were found")
    if clock and ":" in clock[0]:
        return moment
    return moment.date() if moment.time() == base.time() else moment.replace(tzinfo=UTC)


def _counted_from(base: datetime, text: str, language: str | None) -> datetime | None:
    moments = set()
    if re.search(r"[^\W\d]", text) and not re.search(r"\d{4}", text):
        from dateparser import parse
        from dateparser.data import language_order

        locale = find_locale(language)
        languages = [locale.language, "en"] if locale and locale.language in language_order else ["en"]
        settings = {"RELATIVE_BASE": base, "PARSERS": ["relative-time"], "TIMEZONE": "UTC"}
        # A bare span such as "3 days" follows the preference, and is no date.
        moments = {
            parse(_LABEL.sub("", text), languages=languages, settings=settings | {"PREFER_DATES_FROM": side})
            for side in ("past", "future")
        }
    return moments.pop() if len(moments) == 1 else None

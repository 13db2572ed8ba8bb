"""Reading the one number in a text, as any common locale writes it."""

import math
import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

from spa_crawler.extract.faults import Unreadable, quoted
from spa_crawler.extract.jsonvalues import INTEGERS
from spa_crawler.extract.locales import find_locale, simplified

_LONGEST = 2_000
_FRACTIONS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
_NUMBER = re.compile(
    r"(?!(?:(?<=m)|(?<=ft)|(?<=CO))[23](?![.,]?\d))"  # The digit of "m2" is part of the unit.
    r"(?:(?P<digits>(?:\d{1,3}(?:(?: \d\d)* \d{3}(?!\d))+|\d+|(?<![\w.,])(?<!S/)[.,]\d+)(?:[.,'٫]\d+)*)"
    rf"(?P<exponent>[eE][-+]?\d{{1,3}}(?!\w))?(?: ?(?P<part>[{_FRACTIONS}]))?|(?P<fraction>[{_FRACTIONS}]))"
)
# These read the same in every locale.
_USUAL = re.compile(r"[$€£]?(?:([0-9]{1,15})|((?:[0-9]{1,12}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,3})\.[0-9]{1,2}))")
_GROUPED = re.compile(r"\d+|[1-9]\d{0,2}(?:_\d{3})+|[1-9]\d?(?:_\d\d)+_\d{3}")  # Indian grouping is the last.
_SYMBOL = r"[$¢-¥֏؋৳฿៛₠-⃀﷼￥￡]"
_CURRENCY = rf"(?:[A-Z]{{0,3}}{_SYMBOL}|[A-Z]{{3}}|(?:kr|Rs|Rp|Fr|R)\.?)"
_MINUS = re.compile(rf"(?:(?:^|[:(=]|{_SYMBOL}) ?[-–] ?|− ?| [-–])(?:{_CURRENCY} ?)?\Z|^(?:CHF|EUR|USD|GBP)[-–]\Z")
_HAS_SYMBOL = re.compile(_SYMBOL)
_WORD_AFTER = re.compile(r" ?([^\s\d.,;:!?()/+|$€£¥·•-]+)")
_SCALE_WORDS = {
    3: "k thousand thousands tsd tausend tys tkr teur тыс тис тысяч тысячи тысяча rb ribu 千 천",
    4: "万 萬 만",
    5: "lakh lakhs lac lacs लाख",
    6: "mn mio mkr meur mln mill million millions millionen millones millón milhão milhões milioni milione "
    "miljoen млн jt juta 百万 百萬 백만",
    7: "cr crore crores करोड़ 千万 千萬 천만",
    8: "億 亿 억",
    9: "bn bln billion billions mrd mld milliard milliards milliarde milliarden miliardi miliardo bilhão bilhões млрд",
    12: "trillion trillions 兆 万亿",
}
_SCALES = {word: power for power, words in _SCALE_WORDS.items() for word in words.split()}
_UNSPACED_SCALE = re.compile("万亿|[百千][万萬]|[백천]만|[千万萬億亿兆천만억](?![米克瓦卡帕字])")
_MONEY_SCALES = {"MM": 6, "bil": 9, "Md": 9, "Mds": 9, "tn": 12, "trn": 12}  # Without a currency they are units.
_RUPEE_SCALES = {"L": 5, "LPA": 5}
_HAS_NO_CENTS = re.compile(r"(?<![A-Za-z])(?:Rp|IDR|VND)(?![A-Za-z])|₫|\d,[-–]")
_LETTERS = {"m": 6, "b": 9, "t": 12}


def read_number(text: str, language: str | None = None) -> int | float:
    if usual := _USUAL.fullmatch(text):
        return int(usual[1]) if usual[1] else float(usual[2].replace(",", ""))
    simple = simplified(text)
    found = list(_NUMBER.finditer(simple[:_LONGEST]))
    if not found:
        raise Unreadable("not a number", f"{quoted(text)} is not a number")
    if len(found) > 1 or len(simple) > _LONGEST:
        raise Unreadable("several numbers", f"{quoted(text)} holds more than one number. Pick one with `regex`")
    [number] = found
    before, after = simple[: number.start()], simple[number.end() :]
    digits = number["digits"] or "0"
    power = _scale(simple, before, digits, after, language) if after else 0
    value = Decimal(_without_grouping(digits, text, language, scaled=power > 0) + (number["exponent"] or ""))
    if fraction := number["part"] or number["fraction"]:
        value += Decimal(str(unicodedata.numeric(fraction)))
    if power:
        value = value.scaleb(power)
    if _is_negative(before, digits, after, text):
        value = value.copy_negate()
    whole = value == value.to_integral_value() and (power > 0 or value.as_tuple().exponent == 0)
    if (whole and int(value) not in INTEGERS) or not math.isfinite(value):
        raise Unreadable("number too large", f"{quoted(text)} is too large for a number. Use `type: text`")
    return int(value) if whole else float(value)


def _without_grouping(digits: str, text: str, language: str | None, scaled: bool) -> str:
    if digits.isdigit():
        return digits
    marks = [character for character in digits if not character.isdigit()]
    mark = marks[-1]
    whole, _, tail = digits.rpartition(mark)
    if mark in " '" or marks.count(mark) > 1:
        is_decimal = False
    elif len(marks) > 1 or mark == "٫" or len(tail) != 3 or len(whole) > 3 or whole[:1] in ("", "0"):
        is_decimal = True
    elif not scaled and _HAS_NO_CENTS.search(text):
        is_decimal = False
    elif locale := find_locale(language):
        is_decimal = mark == locale.number_symbols["latn"]["decimal"]
    elif scaled:
        raise _ambiguous(text, f'"{mark}" may mark decimals or thousands. Set `locale`')
    else:
        is_decimal = False
    grouped, group_marks = (whole or "0", set(marks[:-1])) if is_decimal else (digits, set(marks))
    if len(group_marks) > 1 or not _GROUPED.fullmatch(grouped := re.sub(r"\D", "_", grouped)):
        raise Unreadable("not a number", f"{quoted(text)} is not a number: its digits are not grouped as one")
    return grouped.replace("_", "") + (f".{tail}" if is_decimal else "")


def _is_negative(before: str, digits: str, after: str, text: str) -> bool:
    has_cents = digits[-3:-2] in (".", ",")
    if before and _MINUS.search(before):
        return True
    if after in ("-", "−"):
        if not has_cents:
            raise _ambiguous(text, "the dash may be a minus sign or not. Use `regex`")
        return True
    is_money = has_cents or _HAS_SYMBOL.search(before + after)
    if is_money and re.fullmatch(rf"(?:{_CURRENCY} ?)?\( ?(?:{_CURRENCY} ?)?(?: ?{_CURRENCY})? ?\)", before + after):
        raise _ambiguous(text, "brackets may mark a negative amount or not. Use `regex`")
    return False


def _scale(text: str, before: str, digits: str, after: str, language: str | None) -> int:
    """The power of ten that a word such as "k" or "Mio." stands for."""
    found = _WORD_AFTER.match(after)
    if not found:
        return 0
    word, lower = found[1], found[1].lower()
    if unspaced := _UNSPACED_SCALE.match(word):
        return _SCALES[unspaced[0]]
    if _HAS_SYMBOL.search(text) and (power := (_MONEY_SCALES | (_RUPEE_SCALES if "₹" in text else {})).get(word)):
        return power
    if re.match(r" ?T€| ?т\. ?р|к(?!\w)", after):
        raise _ambiguous(text, f'"{word}" may be a unit or a multiplier. Use `regex`')
    local = _local_scales(language)
    phrase = " ".join(after.lower().split()[:2]).rstrip(".")
    power = local.get(phrase) or local.get(lower) or _SCALES.get(lower) or _LETTERS.get(lower)
    if lower == "mil" and not power:
        raise _ambiguous(text, '"mil" may be a thousand or a million. Set `locale`')
    if not power or len(word) > 1:
        return power or 0
    # One letter may as well be a unit: metres, bytes, tonnes, kelvin.
    rest = after[found.end() :]
    if (word == "m" and rest[:1] in ("2", "3")) or (after.startswith(" ") and re.match(r"-[^\W\d]", rest)):
        return 0  # As in "m2" and "T-shirt".
    is_short = len(re.split("[.,]", digits)[0]) <= 3
    counts_things = rest.strip(" .") != ""
    is_count = lower == "k" or word == "M" or (word == "B" and (counts_things or not digits.isdigit()))
    is_spaced, is_money = after.startswith(" "), _HAS_SYMBOL.search(before + rest[:2])
    may_be_price_per_unit = is_spaced and word in _LETTERS and _HAS_SYMBOL.search(before)
    if (is_money and not may_be_price_per_unit) or (is_count and is_short):
        return power
    if is_spaced and not is_money and lower != "k" and (word == "m" or local.get(lower) != 3):
        return 0
    raise _ambiguous(text, f'"{word}" may be a unit or a multiplier. Use `regex`')


@lru_cache(maxsize=64)
def _local_scales(language: str | None) -> dict[str, int]:
    locale = find_locale(language)
    scales: dict[str, int] = {}
    if locale is None:
        return scales
    for length in ("long", "short"):
        for patterns in locale.compact_decimal_formats[length].values():
            for size, pattern in patterns.items():
                word = simplified(pattern.suffix[0]).replace("'", "").strip(" .").lower()
                if word:
                    scales.setdefault(word, len(size) - pattern.pattern.partition(";")[0].count("0"))
    return scales


def _ambiguous(text: str, why: str) -> Unreadable:
    return Unreadable("ambiguous number", f"{quoted(text)} is an ambiguous number: {why}")

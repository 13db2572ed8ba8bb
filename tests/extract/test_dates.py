from datetime import date

import pytest
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st

from spa_crawler.extract import Unreadable
from spa_crawler.extract.dates import read_date
from tests.extract.pages import NOON

LANGUAGES = "en en_GB de fr es pt it nl pl cs ru uk tr sv fi da hu el ja zh ko vi id hi ar he ro ca lt th"


@pytest.mark.parametrize(
    ("text", "language", "iso"),
    [
        ("2026-03-04", "de", "2026-03-04"),
        ("2026-03-04T10:00:00Z", None, "2026-03-04T10:00:00+00:00"),
        ("Updated 2026-03-04T10:00:00-05:00", None, "2026-03-04T10:00:00-05:00"),
        ("2026/3/4", None, "2026-03-04"),
        ("03/04/2026", "en-US", "2026-03-04"),
        ("03/04/2026", "en-GB", "2026-04-03"),
        ("25/12/2026", None, "2026-12-25"),
        ("04/04/2026", None, "2026-04-04"),
        ("4.3.26", "de", "2026-03-04"),
        ("Posted on Wednesday, March 4th, 2026 at 2:30 PM", None, "2026-03-04T14:30:00"),
        ("Sept. 4, 2026, 12 a.m.", None, "2026-09-04T00:00:00"),
        ("Wed, 04 Mar 2026 10:00:00 GMT", None, "2026-03-04T10:00:00+00:00"),
        ("Wed Mar 04 10:00:00 +0100 2026", None, "2026-03-04T10:00:00+01:00"),
        ("4 Mar 26", None, "2026-03-04"),
        ("Mar 4, '26 by Ann", None, "2026-03-04"),
        ("4 Mar 26 at 10:00", None, "2026-03-04T10:00:00"),
        ("Posted 3 days ago", "en", "2026-03-01"),
        ("ontem às 14h30", "pt-BR", "2026-03-03T14:30:00"),
        ("gestern um 14 Uhr", "de", "2026-03-03T14:00:00"),
        ("ieri alle 14.30", "it", "2026-03-03T14:30:00"),
        ("3h ago", "en", "2026-03-04T09:00:00+00:00"),
        ("04-Mar-99", None, "1999-03-04"),
        ("4. März 2026, 14.30 Uhr", None, "2026-03-04T14:30:00"),
        ("04.03.2026, 14:30 Uhr MEZ", "de", "2026-03-04T14:30:00+01:00"),
        ("le 1er août 2026 à 9h05", "fr", "2026-08-01T09:05:00"),
        ("mar., 7 de abr. de 2026", "es", "2026-04-07"),
        ("2026年3月4日 午後2時5分", "ja", "2026-03-04T14:05:00"),
        ("4 มีนาคม 2569", "th", "2026-03-04"),
        ("March 4, 2026", "de", "2026-03-04"),
        ("1772625600", None, "2026-03-04T12:00:00+00:00"),
        ("1772625600000", None, "2026-03-04T12:00:00+00:00"),
        ("yesterday", None, "2026-03-03"),
        ("vor 2 Stunden", "de", "2026-03-04T10:00:00+00:00"),
    ],
)
def test_dates_as_sites_write_them(text, language, iso):
    assert read_date(text, language, NOON) == iso


@pytest.mark.parametrize(
    ("text", "language", "words"),
    [
        ("03/04/2026", None, "ambiguous date: 2026-03-04 or 2026-04-03"),
        ("03.04.2026", "en", "ambiguous date"),
        ("03/04/05", None, "ambiguous date"),
        ("March 2026", "en", "no day, month and year"),
        ("March 4", "en", "no day, month and year"),
        ("3月4日", "ja", "no day, month and year"),
        ("3 days", "en", "no day, month and year"),
        ("4-6 March 2026", "en", "other numbers"),
        ("4 March 2026 10:00-12:00", "en", "span of hours"),
        ("30 February 2026", "en", "no such day"),
        ("1404/12/13", "fa", "Gregorian"),
        ("Arrives Jan 12 - 15", "en", "may not be its year"),
        ("Jan 12-14", "en", "may not be its year"),
        ("4 March, 15 min read", "en", "may not be its year"),
        ("202603041430", None, "may be a Unix time"),
        ("soon", None, "not a date"),
    ],
)
def test_nothing_is_guessed(text, language, words):
    with pytest.raises(Unreadable) as raised:
        read_date(text, language, NOON)
    assert words in raised.value.detail


@pytest.mark.parametrize("language", LANGUAGES.split())
def test_every_month_in_every_length(language):
    for month in range(1, 13):
        day = date(2025, month, 3)
        for length in ("medium", "long", "full"):
            assert read_date(format_date(day, length, language), language, NOON) == day.isoformat()


@given(st.dates(date(1950, 1, 1), date(2045, 1, 1)), st.sampled_from(["en", "en_GB", "de", "fr", "ja", "ko", "nl"]))
def test_reads_back_a_locale_s_short_form(day, language):
    assert read_date(format_date(day, "short", language), language, NOON) == day.isoformat()

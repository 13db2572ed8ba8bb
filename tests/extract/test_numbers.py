from decimal import Decimal

import pytest
from babel.numbers import format_decimal
from hypothesis import example, given
from hypothesis import strategies as st

from spa_crawler.extract import Unreadable
from spa_crawler.extract.numbers import read_number

WITHOUT_LOCALE = {
    "$2,499.95": 2499.95,
    "2.499,95 €": 2499.95,
    "2\u202f499,95 kr": 2499.95,
    "Fr. 2’499.95": 2499.95,
    "₹12,34,567.50": 1234567.5,
    "Rs.500": 500,
    "2.499": 2499,
    "0,250 l": 0.25,
    "1234.567": 1234.567,
    "1.000.000": 1000000,
    "$.99": 0.99,
    "-.5": -0.5,
    "12,- €": 12,
    "CHF 12.–": 12,
    "-$5": -5,
    "$-5": -5,
    "- 5 €": -5,
    "Change: −0.4%": -0.4,
    "-R$ 5,10": -5.1,
    "5.00-": -5,
    "Mug - $5": 5,
    "SKU-123": 123,
    "5-star": 5,
    "(12)": 12,
    "(12 reviews)": 12,
    "١٬٢٣٤٫٥": 1234.5,
    "１，２００円": 1200,
    "१२३": 123,
    "120 m²": 120,
    "120 m2": 120,
    "120m²": 120,
    "5 m": 5,
    "5 km": 5,
    "512 B": 512,
    "1½ cups": 1.5,
    "1.5e3": 1500,
    "1.2k": 1200,
    "3.4M views": 3400000,
    "$5m": 5000000,
    "€1.1bn": 1100000000,
    "2,5 Mio. €": 2500000,
    "1.5 lakh": 150000,
    "1.2万人": 12000,
    "5千米": 5,
    "007": 7,
    "€ 24,95 m2": 24.95,
    "$10 T-shirt": 10,
    "$5m-funded": 5000000,
    "S/.49": 49,
    "$1.5MM": 1500000,
    "$2.3tn": 2300000000000,
    "5 tn": 5,
    "₹4.5 L": 450000,
    "450 tkr": 450000,
}


@pytest.mark.parametrize(("text", "number"), WITHOUT_LOCALE.items())
def test_without_a_locale(text, number):
    assert read_number(text) == number


@pytest.mark.parametrize(
    ("text", "language", "number"),
    [
        ("1.299", "en", 1.299),
        ("1.299", "de-DE", 1299),
        ("1,299", "de", 1.299),
        ("1,299", "es-MX", 1299),
        ("1,299", "pt_BR", 1.299),
        ("12.50", "de", 12.5),
        ("1,299.50", "de", 1299.5),
        ("1.299", "x-default", 1299),
        ("1,299", "de-XX", 1.299),
        ("1,2 mil", "pt", 1200),
        ("2 mil millones", "es", 2_000_000_000),
        ("1 Billion", "de", 10**12),
        ("12 tis.", "cs", 12000),
        ("5 m", "es", 5),
        ("Rp 150.000", "en", 150000),
        ("€ 1.299,-", "en", 1299),
    ],
)
def test_with_a_locale(text, language, number):
    assert read_number(text, language) == number


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Call for price", "not a number"),
        ("1.2.3", "not a number"),
        ("1,23,4.5", "not a number"),
        ("4.5 out of 5", "several numbers"),
        ("10-20", "several numbers"),
        ("$20 $15", "several numbers"),
        ("1/2", "several numbers"),
        ("1.2m", "ambiguous number"),
        ("£8.50 m", "ambiguous number"),
        ("50 T€", "ambiguous number"),
        ("3000K", "ambiguous number"),
        ("1.234M", "ambiguous number"),
        ("2 mil", "ambiguous number"),
        ("($5.00)", "ambiguous number"),
        ("9" * 20, "number too large"),
        ("1e999", "number too large"),
    ],
)
def test_what_cannot_be_read_names_the_cause(text, cause):
    with pytest.raises(Unreadable) as raised:
        read_number(text)
    assert raised.value.cause == cause


@given(
    st.decimals(-(10**10), 10**10, places=3),
    st.sampled_from(["en", "de", "fr", "en_IN", "sv", "pl", "ar_EG", "fa", "es", "he", "pt_BR"]),
)
def test_reads_back_what_a_locale_writes(number, language):
    text = format_decimal(number, locale=language, numbering_system="default")
    assert Decimal(str(read_number(text, language))) == number


@example("½M", None)
@given(st.text("0123456789.,' -−()$kMme½٫万", max_size=12), st.sampled_from([None, "de"]))
def test_any_text_gives_a_number_or_a_cause(text, language):
    try:
        assert isinstance(read_number(text, language), int | float)
    except Unreadable as fault:
        assert fault.detail.startswith('"')

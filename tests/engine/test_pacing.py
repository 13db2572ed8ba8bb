import time

import pytest

from spa_crawler import parse
from spa_crawler.politeness.pacing import Pacer

URL = "https://shop.example/"


def spacings(is_refused, requests, retrying=True):
    pacer, attempts = Pacer(parse({"start": URL})), 0
    for number in range(requests):
        spacing = pacer.host(URL).spacing
        yield spacing
        if is_refused(number, spacing):
            pacer.slow_down(URL, time.monotonic(), attempts)
            attempts += retrying
        else:
            attempts = 0
            pacer.speed_up(URL)


@pytest.mark.parametrize("every", [2, 3, 4])
def test_refusals_that_no_pace_cures_do_not_bring_a_standstill(every):
    assert max(spacings(lambda number, _: number % every == 0, 200)) <= 1


def test_a_host_with_a_real_limit_is_seldom_asked_too_soon():
    settled = list(spacings(lambda _, spacing: spacing < 5, 200))[20:]
    assert sum(spacing < 5 for spacing in settled) <= len(settled) / 3
    assert max(settled) < 15


def test_first_refusals_of_many_urls_do_not_bring_a_standstill():
    assert max(spacings(lambda number, _: number % 6 < 3, 200, retrying=False)) == 0.5

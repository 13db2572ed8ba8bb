"""The HTML report, as a browser shows it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from spa_crawler.report.chart import rates
from spa_crawler.report.wording import duration, share

MARKUP = "</td><script>document.title = 'ran'</script><img src=/pixel>"


def test_the_report_shows_the_crawl_and_site_text_stays_text(cli, server, config, page, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "made-up-token")
    server.catalogue(22)
    for number in range(22):
        server.html(f"/item/{number}", f"<h1>Item {number}</h1><p>note</p>")
    site = config({"heading": "h1", "note": {"css": "p", "optional": True}}, headers={"X-Token": "${SHOP_TOKEN}"})
    cli("crawl", site)
    for number in range(5, 20):
        server.html(f"/item/{number}", f"<h1>Item {number}</h1>")
    server.html("/item/0", f"<h1>{MARKUP.replace('<', '&lt;')}</h1><p>note</p><a href=/gone?made-up-token>old</a>")
    server.html("/item/20", "<p>no heading</p>")
    server.html("/item/21", "<p>no heading</p>")
    cli("crawl", site, "--set", "concurrency=1")

    assert cli("report", site, "-o", "report.html").returncode == 0
    report = cli.folder / "report.html"
    assert cli("report", site).stdout == report.read_text()
    assert "made-up-token" not in report.read_text()
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(report.as_uri())

    expect(page).to_have_title("Crawl report: site")
    expect(page.locator("#outcomes dd")).to_have_text(["20", "21", "1", "2", "0"])
    expect(page.locator("#throughput rect").first).to_be_visible()
    expect(page.locator("#failures summary")).to_have_count(1)
    expect(page.locator("#failures a")).to_have_text([f"{server.url}/item/20", f"{server.url}/item/21"])
    expect(page.locator("#rows-that-lacked-a-value")).to_contain_text("no heading")
    expect(page.locator(".fill-rates td")).to_have_text(["heading", "100%", "note", "25%"])
    expect(page.locator("#drift")).to_contain_text("note")
    expect(page.locator("#broken-links a")).to_have_text([f"{server.url}/gone?[hidden]", f"{server.url}/item/0"])
    expect(page.locator(".samples td").first).to_have_text(MARKUP)
    expect(page.locator("script, img")).to_have_count(0)
    assert requested == [report.as_uri()]


@given(st.dictionaries(st.integers(0, 10**7), st.integers(1, 1000), min_size=1))
def test_the_chart_has_few_bars_and_every_page_is_in_one(pages_by_second):
    step, bars = rates(list(pages_by_second.items()))
    last_step = (max(pages_by_second) - min(pages_by_second)) % step + 1
    assert len(bars) <= 120
    assert sum(bars[:-1]) * step + bars[-1] * last_step == pytest.approx(sum(pages_by_second.values()))


@given(st.integers(0, 10**6), st.integers(0, 10**6))
def test_a_fill_rate_never_rounds_to_all_or_none(filled, empty):
    shown = share(filled, filled + empty)
    assert (shown == "0%", shown == "100%") == (filled == 0, filled > 0 and empty == 0)


@pytest.mark.parametrize(("seconds", "shown"), [(-1, "0.0 s"), (2.34, "2.3 s"), (61, "1 min 1 s"), (7260, "2 h 1 min")])
def test_durations(seconds, shown):
    assert duration(seconds) == shown

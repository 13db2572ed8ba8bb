"""`app` and `auto` against sites that would fool them."""

import pytest

from tests.engine.crawling import ITEM, crawl, rule_set
from tests.server import html_reply

SIZE = 24
NAMES = sorted(f"page {number}" for number in range(SIZE))
WITH_EXTRA = ITEM | {"fields": {"name": "h1", "extra": "p"}}


def serve_app(server, draw):
    """A small app with a router. `draw` is JavaScript that shows page `n` in `h1` and `p`."""
    shell = f"""<h1></h1><p>-</p><nav></nav><script>
        const [h1, p, nav] = document.body.children;
        let visits = 0;
        function route() {{ const n = location.pathname.split('/')[2]; if (n) {{ visits++; {draw} }} }}
        for (let n = 0; n < {SIZE}; n++) nav.innerHTML += `<a href="/item/${{n}}">go</a>`;
        nav.onclick = event => {{ event.preventDefault(); history.pushState(null, '', event.target.href); route() }};
        addEventListener('popstate', route);
        route()</script>"""
    server.fallback = lambda request: html_reply(shell, status=404 if request.path == "/robots.txt" else 200)


@pytest.mark.parametrize("fetch", ["app", "auto"])
async def test_a_sound_app_is_not_reloaded_and_a_random_value_forces_no_fallback(server, fetch):
    serve_app(server, "h1.textContent = 'page ' + n; p.textContent = Math.random()")
    crawled = await crawl(rule_set(server, WITH_EXTRA, fetch=fetch, concurrency=1))
    assert crawled.names == NAMES
    assert "to full loads" not in crawled.notes
    assert len({seen.target for seen in server.under("/item/")}) < SIZE / 2


async def test_a_ticking_clock_forces_no_full_loads_and_hides_no_stale_view(server):
    clock = "window.clock ??= setInterval(() => p.textContent = Date.now(), 200); p.textContent = Date.now()"
    serve_app(server, f"if (n != 17 || visits == 1) h1.textContent = 'page ' + n; {clock}")
    assert (await crawl(rule_set(server, WITH_EXTRA, fetch="app", concurrency=1))).names == NAMES
    assert len({seen.target for seen in server.under("/item/")}) < SIZE / 2


async def test_state_that_piles_up_late_takes_back_all_that_was_served(server):
    serve_app(server, "h1.textContent = 'page ' + n; p.textContent = visits > 4 ? 'worn' : 'new'")
    crawled = await crawl(rule_set(server, WITH_EXTRA, fetch="app", concurrency=1))
    assert (crawled.names, {record["extra"] for record in crawled.records}) == (NAMES, {"new"})
    assert '"extra" was "worn"' in crawled.notes


async def test_one_route_that_leaves_the_old_record_on_screen(server):
    serve_app(server, "if (n != 17 || visits == 1) h1.textContent = 'page ' + n; p.textContent = n")
    assert (await crawl(rule_set(server, fetch="app", concurrency=1))).names == NAMES


async def test_auto_keeps_to_plain_requests_and_renders_the_page_that_lacks_a_field(server):
    names = server.catalogue(40)
    server.html("/item/33", f"<body><script>document.body.innerHTML = '<h1>{names[33]}</h1>'</script>")
    crawled = await crawl(rule_set(server, fetch="auto", concurrency=1))
    assert (crawled.names, crawled.notes) == (names, "")
    assert len(server.under("/item/")) < 40 + 10


async def test_auto_notices_the_one_page_whose_script_changes_a_value(server):
    names = server.catalogue(SIZE)
    server.html("/item/17", f"<h1>soon</h1><script>document.querySelector('h1').textContent = '{names[17]}'</script>")
    crawled = await crawl(rule_set(server, fetch="auto", concurrency=1))
    assert crawled.names == names and "/item/17" in crawled.notes


async def test_auto_does_not_take_a_placeholder_for_a_changing_value(server):
    server.catalogue(4)
    for number in range(4):
        server.html(f"/item/{number}", "<h1>0</h1><script>document.querySelector('h1').append(Date.now())</script>")
    assert "0" not in (await crawl(rule_set(server, fetch="auto"))).names


async def test_auto_notices_links_that_only_a_script_draws(server):
    names = server.catalogue(2)
    server.html("/", "<a href=/item/0>a</a><script>document.body.innerHTML += '<a href=/item/1>b</a>'</script>")
    assert (await crawl(rule_set(server, fetch="auto"))).names == names

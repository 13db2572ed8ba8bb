"""Failed calls, redirects, and what one page may leave to the next."""

import pytest
from aiohttp import web

from spa_crawler.errors import FetchError, Refused


def failed(result):
    return [(call.url.split("/", 3)[3], call.status) for call in result.page.failed_calls]


def test_only_failures_that_may_cost_data_are_reported(stage, new_server):
    other = new_server()
    other.json("/widget", 1, status=500)
    for path, status in {"/items": 500, "/me": 401, "/gone": 404, "/collect": 503, "/chunk.js": 502}.items():
        stage.server.json(path, 1, status=status)
    stage.server.handle("/busy", lambda _: web.Response(status=429, headers={"Retry-After": "9"}))
    script = f"""for (const url of ['/items', '/me', '/gone', '/collect', '/busy', '{other.url}/widget']) fetch(url);
        import('/chunk.js');
        const stop = new AbortController(); fetch('/never', {{signal: stop.signal}}); stop.abort()"""
    result = stage.run(script)
    assert sorted(failed(result)) == [("busy", 429), ("chunk.js", 502), ("items", 500)]
    assert next(call for call in result.page.failed_calls if call.status == 429).headers["retry-after"] == "9"


def test_any_failure_counts_once_a_call_has_fed_the_records(stage, new_server):
    search = new_server()
    anyone = {"Access-Control-Allow-Origin": "*"}
    search.file("/find/1", '{"hits": ["teapot"]}', "application/json", headers=anyone)
    search.file("/find/2", "{}", "application/json", status=403, headers=anyone)
    for number in (1, 2):
        stage.serve(
            f"/{number}",
            "<h1>none</h1>",
            f"fetch('{search.url}/find/{number}').then(r => r.json()).then(d => show(d.hits[0]))",
        )
    assert failed(stage.get("/2")) == []
    assert stage.get("/1").value == "teapot"
    assert failed(stage.get("/2")) == [("find/2", 403)]


def test_a_reply_that_a_field_reads_is_kept(stage):
    assert stage.run("fetch('/api')", v={"response": "/api", "json": "@"}).value == "real"


@pytest.mark.parametrize(
    "markup",
    [
        "<meta http-equiv=refresh content='1; url=/new'>",
        "<script>setTimeout(() => location.replace('/new'), 300)</script>",
    ],
)
def test_a_page_s_own_redirect_is_admitted_first(stage, markup):
    async def refuse(url):
        if url.endswith("/new"):
            raise Refused("robots.txt", url)

    stage.serve("/new", "<h1>new</h1>")
    with pytest.raises(Refused):
        stage.run("", markup, admit=refuse)
    assert not stage.server.asked("/new")
    result = stage.run("", markup)
    assert (result.value, result.page.url) == ("new", f"{stage.server.url}/new")


def test_a_script_cannot_hide_an_error_status_or_redirect_for_ever(stage):
    stage.serve("/broken", "", "location = '/'", status=500)
    assert (stage.get("/broken").page.status, stage.server.asked("/")) == (500, [])
    with pytest.raises(FetchError, match="too many redirects"):
        stage.run("location = '/?' + Math.random()")


def test_dialogs_popups_and_downloads_leave_the_page_readable(stage):
    stage.server.file("/file", b"PK", "application/zip", headers={"Content-Disposition": "attachment"})
    script = "alert(1); confirm(2); open('/ad').focus(); show('real'); onload = () => { location = '/file' }"
    result = stage.run(script)
    assert (result.value, result.page.warnings, stage.server.asked("/ad")) == ("real", (), [])


def test_a_page_leaves_nothing_to_the_next(stage):
    script = """show(`[${name}${sessionStorage.left ?? ''}]`); name = sessionStorage.left = 'x';
        onpagehide = () => { sessionStorage.left = 'y' }; setTimeout(() => { for (;;); }, 2100)"""
    for path in ("/a", "/b"):
        stage.serve(path, "<h1></h1>", script)
    assert [stage.get(path).value for path in ("/a", "/b", "/b")] == ["[]"] * 3


def test_a_hash_route_is_a_fresh_load(stage):
    stage.serve("/", "<h1></h1>", "show(location.hash)")
    assert [stage.get(f"/#/{name}").value for name in "ab"] == ["#/a", "#/b"]


def test_the_cache_is_on_and_images_are_off(stage):
    stage.server.file("/app.js", "1", "text/javascript", headers={"Cache-Control": "max-age=999"})
    for path in ("/a", "/b"):
        stage.serve(path, "<script src=/app.js></script><img src=/photo onerror=\"this.src = '/spare'\">")
        assert stage.get(path, v="img::attr(src)").value == "/photo"
    assert (len(stage.server.asked("/app.js")), stage.server.asked("/photo")) == (1, [])

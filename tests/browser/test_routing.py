"""`fetch: app`, on routers of each kind."""

import pytest

DRAW = "const draw = () => fetch('/api').then(() => show(location.href.at(-1))); draw();"
ROUTERS = {
    "history": "onpopstate = draw",
    "links": "document.body.onclick = (e) => { e.preventDefault(); history.pushState(1, '', e.target.href); draw() }",
    "links, with a stir on popstate": """onpopstate = () => { document.title = location.href };
        document.body.onclick = (e) => { e.preventDefault(); history.pushState(1, '', e.target.href); draw() }""",
    "own API": "window.next = {router: {push(url) { history.pushState(1, '', url); draw() }}}",
}


def crawl(stage, script, paths=("/p/1", "/p/2", "/p/3"), markup="<h1></h1>", **options):
    for path in paths:
        stage.serve(path.partition("#")[0], markup, script)
    return [(result.value, result.page.mode) for result in (stage.get(path, mode="app", **options) for path in paths)]


@pytest.mark.parametrize("router", ROUTERS)
def test_routes_change_without_a_reload(stage, router):
    assert crawl(stage, DRAW + ROUTERS[router]) == [("1", "browser"), ("2", "app"), ("3", "app")]
    assert len(stage.server.under("/p/")) == 1
    assert stage.get("/p/2").page.mode == "browser"
    assert len(stage.server.under("/p/")) == 2


def test_hash_routes(stage):
    assert crawl(stage, DRAW + "onhashchange = draw", ("/#/1", "/#/2")) == [("1", "browser"), ("2", "app")]


def test_a_site_with_no_router_is_loaded_in_full_and_soon_left_alone(stage):
    paths = [f"/p/{number}" for number in range(6)]
    assert crawl(stage, DRAW + "onpopstate = () => fetch('/tried')", paths) == [(path[-1], "browser") for path in paths]
    assert len(stage.server.asked("/tried")) == 3


def test_old_content_on_screen_brings_a_full_load(stage):
    script = DRAW + "onpopstate = () => { document.title = location.href }"
    assert crawl(stage, script) == [("1", "browser"), ("2", "browser"), ("3", "browser")]


def test_rows_that_pile_up_bring_a_full_load(stage):
    script = "(onpopstate = () => { const n = location.href.at(-1); list.innerHTML += `<li>a${n}<li>b${n}` })()"
    seen = crawl(stage, script, ("/p/1", "/p/2"), "<ul id=list></ul>", v={"css": "li", "many": True})
    assert seen == [(["a1", "b1"], "browser"), (["a2", "b2"], "browser")]


def test_an_app_that_answers_a_route_by_reloading(stage):
    assert crawl(stage, DRAW + "onpopstate = () => location.reload()")[1:] == [("2", "browser"), ("3", "browser")]

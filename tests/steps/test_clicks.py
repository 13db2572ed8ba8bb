import itertools

import pytest
from aiohttp import web

from tests.steps.test_rows import SCROLL, virtual_list

FOLLOW = {"click": ".card"}


@pytest.mark.parametrize(
    "handler",
    [
        "location.href = to",
        "open(to)",
        "fetch('/api').then(() => location.assign(to))",
        "history.pushState({}, '', to); document.body.innerHTML = '<h1>moved</h1>'",
        "document.body.innerHTML = '<h1>moved</h1>'; setTimeout(() => history.pushState({}, '', to), 300)",
    ],
)
def test_targets_are_found_but_not_requested(site, handler):
    cards = "".join(f"<div class=card onclick=\"go('/p/{n}')\">same</div>" for n in range(3))
    read = site.read(f"<h1>list</h1>{cards}<script>go = to => {{ {handler} }}</script>", follow=FOLLOW)
    assert (read.values, read.paths) == (["list"], ["/p/0", "/p/1", "/p/2"])
    assert not site.server.under("/p/")


def test_hash_routes(site):
    cards = "".join(f"<div class=card onclick=\"location.hash = '/p/{n}'\">{n}</div>" for n in range(2))
    assert site.read(f"<h1>list</h1>{cards}", follow=FOLLOW).paths == ["/#/p/0", "/#/p/1"]


def test_targets_in_a_virtual_list(site):
    markup = virtual_list(text="`<b class=card onclick='location.href = &quot;/p/${n}&quot;'>${n}</b>`", size=20)
    read = site.read(f"<h1>list</h1>{markup}", steps=SCROLL, follow=FOLLOW)
    assert read.paths == sorted(f"/p/{n}" for n in range(20))


def remembering_pager(load, save):
    script = f"""let page = +({load} ?? 0);
        const draw = () => {{
            list.innerHTML = [2 * page, 2 * page + 1].map(n =>
                `<p class=card onclick="location = '/p/${{n}}'">${{n}}</p>`).join('');
            next.disabled = page === 2 }};
        next.onclick = () => {{ page++; draw(); {save} }}; draw()"""
    return f"<div id=list></div><button id=next>Next</button><script>{script}</script>"


PAGED = {"each": ".card", "steps": [{"click": {"css": "#next", "repeat": 9}}]}
LISTS = itertools.count()


@pytest.mark.parametrize(
    ("load", "save"),
    [
        ("localStorage.page", "localStorage.page = page"),
        ("localStorage.page", "onpagehide = () => localStorage.page = page"),
        ("(localStorage.place ??= 0)", "localStorage.place = page"),
        ("localStorage.authorsPage", "localStorage.authorsPage = page"),
        ("sessionStorage.page", "sessionStorage.page = page"),
        ("/page=(.)/.exec(document.cookie)?.[1]", "document.cookie = `page=${page}`"),
    ],
)
def test_a_list_that_remembers_its_page_is_read_from_the_start_each_time(site, load, save):
    for query in (f"?list={next(LISTS)}", f"?list={next(LISTS)}"):  # At one address, another tab would mend it.
        read = site.read(remembering_pager(load, save), query=query, follow=FOLLOW, **PAGED)
        assert (read.values, read.paths) == ([str(n) for n in range(6)], [f"/p/{n}" for n in range(6)])
        assert not read.page.warnings


@pytest.mark.parametrize(
    ("load", "save"),
    [
        ("localStorage.authToken", "localStorage.authToken = page"),
        ("localStorage.user?.at(-3)", "localStorage.user = JSON.stringify({refreshToken: `r${page}`})"),
        ("/who=(.)/.exec(document.cookie)?.[1]", "document.cookie = `who=${String(page).repeat(32)}`"),
    ],
)
def test_a_credential_renewed_by_a_step_stays_and_a_list_that_begins_elsewhere_is_reported(site, load, save):
    read = site.read(remembering_pager(load, save), follow=FOLLOW, **PAGED)
    assert "the list began elsewhere" in read.page.warnings[0]


def test_a_list_that_begins_as_before_keeps_its_context(site):
    markup = remembering_pager("null", "") + "<script>localStorage.visits = +(localStorage.visits ?? 0) + 1</script>"
    markup += "<h1></h1><script>document.querySelector('h1').append(localStorage.visits)</script>"
    rule = PAGED | {"fields": {"v": {"css": "h1", "from": "page"}}}
    assert [site.read(markup, query="?same", **rule).values[0] for _ in range(2)] == ["1", "2"]


def test_a_list_whose_page_the_server_remembers_is_read_whole_a_second_time(site):
    places = {}

    def turn(request):
        visitor = request.cookies.get("visitor") or str(len(places))
        places[visitor] = places.get(visitor, 0) + int(request.query["by"])
        reply = web.json_response(places[visitor])
        reply.set_cookie("visitor", visitor, httponly=True)
        return reply

    site.server.handle("/turn", turn)
    markup = """<div id=list></div><button id=next>Next</button><script>
        const turn = async (by) => { const page = await (await fetch(`/turn?by=${by}`)).json();
            list.innerHTML = `<p class=card>${page}</p>`; next.disabled = page === 2 };
        next.onclick = () => turn(1); turn(0)</script>"""
    assert [site.read(markup, **PAGED).values for _ in range(2)] == [["0", "1", "2"]] * 2


BUTTONS = """<ul id=list></ul><button id=next>Next</button><script>let page = 0;
    const draw = async () => { const reply = await fetch(`/rows?page=${page}`); next.disabled = page === 2;
        if (reply.ok) list.innerHTML = (await reply.json()).map(name =>
            `<li>${name} <button class=card onclick="location = '/p/${name}'">View</button>`).join('') };
    next.onclick = () => { page++; draw() }; draw()</script>"""


@pytest.mark.parametrize(("failing", "status"), [(None, 200), (3, 403), (6, 500)], ids=["none", "reading", "clicking"])
def test_equal_buttons_on_every_page_and_a_call_that_fails(site, failing, status):
    count = itertools.count(1)

    def rows(request):
        names = [f"row{request.query['page']}{end}" for end in "ab"]
        return web.json_response(names, status=status if next(count) == failing else 200)

    site.server.handle("/rows", rows)
    read = site.read(BUTTONS, name=f"rows {status}", follow=FOLLOW, **PAGED | {"each": "li", "fields": {"v": "::text"}})
    assert [call.status for call in read.page.failed_calls] == ([status] if failing else [])
    assert len(read.paths) == (4 if failing == 6 else 6)

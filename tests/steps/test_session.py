import asyncio
import json
import stat

import pytest
from aiohttp import web

from spa_crawler import Crawler
from spa_crawler.errors import CrawlerError, UsageError
from spa_crawler.fetchers.browser.signin import save_session
from spa_crawler.fetchers.session import SignedIn
from spa_crawler.fetchers.stack import build_fetcher
from spa_crawler.fetchers.state_file import read_state, write_state
from spa_crawler.rules import parse
from tests.server import html_reply

FORM = "<h1>Sign in</h1><form method=post action=/enter><input name=password type=password><button>Go</button></form>"
STEPS = [{"fill": {"css": "input", "text": "sesame"}}, {"click": "button"}]


class Club:
    """A site whose sessions last for `lasts` pages."""

    def __init__(self, server, lasts=999, refusal=lambda: html_reply(FORM), extra=()):
        self.server, self.token, self.left = server, 0, 0
        self._lasts, self._refusal = lasts, refusal
        self.names = [f"item {n}" for n in range(8)]
        server.html("/login", FORM)
        server.html("/welcome", "<p id=me>me</p>")
        server.handle("/enter", self._enter)
        self.private("/", "".join(f"<a href={path}>x</a>" for path in (*extra, *(f"/p/{n}" for n in range(8)))))
        for number, name in enumerate(self.names):
            self.private(f"/p/{number}", f"<h1>{name}</h1>")

    def private(self, path, markup):
        def answer(request):
            if request.cookies.get("t") != str(self.token) or self.left <= 0:
                return self._refusal()
            self.left -= 1
            return html_reply(f"<p id=me>me</p>{markup}")

        self.server.handle(path, answer)

    def grant(self):
        self.token, self.left = self.token + 1, self._lasts
        return {"cookies": [{"name": "t", "value": str(self.token), "domain": "127.0.0.1"}]}

    async def _enter(self, request):
        if (await request.post())["password"] != "sesame":
            return html_reply(FORM)
        self.grant()
        return web.Response(status=302, headers={"Location": "/welcome", "Set-Cookie": f"t={self.token}"})

    def rules(self, login=None, **keys):
        login = login or {"url": f"{self.server.url}/login", "steps": STEPS}
        rules = [{"name": "item", "match": "/p/*", "fields": {"v": "h1"}}]
        settings = {"start": self.server.url, "rate": "none", "concurrency": 3, "fetch": "http", "rules": rules}
        return parse({**settings, "login": {"check": "#me", **login}, **keys})

    async def crawl(self, **keys):
        """With sign-ins granted directly, for the cases that are about when to sign in and not about how."""
        rules = self.rules(**keys)
        plain = build_fetcher(parse({"start": self.server.url}))

        async def sign_in(log_in):
            return self.grant()

        return await values(rules, SignedIn(plain, rules, sign_in, plain.adopt))


async def values(rules, fetcher=None):
    crawler = Crawler(rules, fetcher=fetcher)
    found = sorted([record["v"] async for record in crawler.records()])
    if fetcher:
        await fetcher.aclose()
    return found


def redirect_to(location):
    return lambda: web.Response(status=302, headers={"Location": location})


@pytest.mark.parametrize("fetch", ["http", "browser"])
async def test_signs_in_once_and_again_when_the_session_ends(server, fetch):
    club = Club(server, lasts=6)
    assert await values(club.rules(fetch=fetch)) == club.names
    assert len(server.asked("/enter")) == 2


@pytest.mark.parametrize("how", ["401", "403", "to the form", "out of scope"])
async def test_other_signs_of_expiry(server, new_server, how):
    elsewhere = new_server()
    refusals = {"to the form": redirect_to("/login"), "out of scope": redirect_to(f"{elsewhere.url}/who")}
    club = Club(server, lasts=6, refusal=refusals.get(how, lambda: web.Response(status=int(how))))
    assert await club.crawl() == club.names
    assert (club.token, elsewhere.seen) == (2, [])


async def test_a_link_that_signs_out(server):
    club = Club(server, extra=["/p/logout"])

    def sign_out(request):
        club.left = 0
        return html_reply(FORM)

    server.handle("/p/logout", sign_out)
    assert await club.crawl() == club.names
    assert club.token <= 4


async def test_pages_without_the_check_give_no_record_and_few_sign_ins(server):
    public = [f"/p/public{n}" for n in range(6)]
    club = Club(server, extra=public)
    for path in public:
        server.html(path, "<h1>public</h1>")
    assert await club.crawl() == club.names
    assert club.token == 2


async def test_json_files_and_dead_links_need_no_check(server):
    club = Club(server, extra=["/p/dead", "/p/file", "/data"])
    server.file("/p/file", b"%PDF", "application/pdf")
    server.json("/data", {"name": "json"})
    rules = [
        {"name": "data", "match": "/data", "fields": {"v": {"json": "name"}}},
        {"name": "item", "match": "/p/*", "fields": {"v": "h1"}},
    ]
    assert await club.crawl(rules=rules) == [*club.names, "json"]
    assert club.token == 1


async def test_a_wrong_password_is_tried_once(server):
    club = Club(server)
    steps = [{"fill": {"css": "input", "text": "wrong-one"}}, {"click": "button"}]
    with pytest.raises(CrawlerError, match="password") as failure:
        await values(club.rules({"url": f"{server.url}/login", "steps": steps}))
    assert (len(server.asked("/enter")), server.under("/p/")) == (1, [])
    assert "wrong-one" not in str(failure.value)


async def test_storage_reaches_every_context_and_setup_runs_once(server):
    server.html("/pick", "<button onclick=\"localStorage.shop = 'north'; document.cookie = 'ok=1'\">x</button>")
    server.html("/login", "<button onclick=\"sessionStorage.token = 't'; this.id = 'me'\">x</button>")
    server.html(
        "/p",
        """<h1></h1><script>const h = document.querySelector('h1'); if (sessionStorage.token) h.id = 'me';
        h.textContent = [localStorage.shop, sessionStorage.token, document.cookie]</script>""",
    )
    rules = {
        "start": [f"{server.url}/p?{n}" for n in range(4)],
        "rate": "none",
        "concurrency": 2,
        "setup": {"url": f"{server.url}/pick", "steps": [{"click": "button"}]},
        "login": {"url": f"{server.url}/login", "steps": [{"click": "button"}], "check": "#me"},
        "rules": [{"name": "it", "fields": {"v": "h1"}}],
    }
    assert await values(parse(rules)) == ["north,t,ok=1"] * 4
    assert (len(server.asked("/pick")), len(server.asked("/login"))) == (1, 1)


def test_a_saved_session_over_http_needs_no_playwright(server, cli, monkeypatch):
    club = Club(server)
    write_state(cli.folder / "me.json", club.grant())
    rules = [{"name": "item", "match": "/p/*", "fields": {"v": "h1"}}]
    config = cli.config(start=server.url, fetch="http", login={"state": "me.json", "check": "#me"}, rules=rules)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    run = cli("crawl", config, "-o", "out.jsonl")
    assert sorted(record["v"] for record in cli.records()) == club.names
    assert "import time" in run.stderr and "playwright" not in run.stderr


@pytest.mark.parametrize("lasts", [0, 4])
async def test_an_expired_saved_session_stops_the_crawl(server, tmp_path, lasts):
    club = Club(server, lasts)
    write_state(tmp_path / "me.json", club.grant())
    with pytest.raises(CrawlerError, match=r"me\.json: the saved session has expired.*spa-crawler login"):
        await values(club.rules({"state": str(tmp_path / "me.json")}))


async def test_the_login_command_saves_what_the_user_did(server, tmp_path, monkeypatch):
    from spa_crawler.fetchers.browser import BrowserFetcher

    blank_tab = BrowserFetcher.blank_tab  # Test machines have no display.
    monkeypatch.setattr(BrowserFetcher, "blank_tab", lambda self, timeout, headed: blank_tab(self, timeout))
    club = Club(server)
    user = """AbortSignal.timeout(700).onabort = () => {
        document.forms[0].password.value = 'sesame'; document.forms[0].submit() }"""
    server.html("/login", f"{FORM}<script>{user}</script>")
    rules = club.rules({"url": f"{server.url}/login", "state": str(tmp_path / "me.json")})
    path = await asyncio.wait_for(save_session(rules), 60)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert await values(rules) == club.names


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_state_file_as_editors_save_it(tmp_path, encoding):
    saved = {"cookies": [{"name": "t", "value": "é", "domain": "localhost"}]}
    (tmp_path / "me.json").write_text(json.dumps(saved, ensure_ascii=False), encoding)
    assert read_state(tmp_path / "me.json")["cookies"][0]["value"] == "é"


@pytest.mark.parametrize("content", [None, "", "{", "[]", "{}", '{"cookies": [{"name": 1}]}', '{"version": 2}'])
def test_bad_state_file(tmp_path, content):
    if content is not None:
        (tmp_path / "me.json").write_text(content)
    with pytest.raises(UsageError, match=r"me\.json: .*spa-crawler login"):
        read_state(tmp_path / "me.json")


@pytest.mark.parametrize("fetch", ["browser", "app"])
async def test_an_app_with_a_stored_token_that_expires_and_a_route_that_drops_it(server, fetch):
    club = Club(server, lasts=7)

    def data(request):
        club.left -= request.headers["Authorization"] == str(club.token)
        signed_in = club.left >= 0 and request.headers["Authorization"] == str(club.token)
        return web.json_response(f"item {request.query['n']}", status=200 if signed_in else 401)

    app = """<body><script>(onpopstate = async () => {
        const n = location.pathname.split('/')[2];
        if (n == 'out') localStorage.clear();
        const reply = await fetch(`/data?n=${n}`, {headers: {Authorization: localStorage.token}});
        if (!reply.ok) history.replaceState(0, '', '/login');
        document.body.innerHTML = reply.ok ? `<p id=me></p><h1>${await reply.json()}</h1>` : '<h1>Sign in</h1>'
    })()</script>"""
    paths = [f"/p/{n}" for n in (0, 1, 2, 3, "out", 4, 5, 6, 7)]
    for path in paths:
        server.html(path, app)
    server.handle("/data", data)
    server.handle("/token", lambda request: web.Response(text=club.grant()["cookies"][0]["value"]))
    enter = "fetch('/token').then(r => r.text()).then(token => { localStorage.token = token; this.id = 'me' })"
    server.html("/login", f'<button onclick="{enter}">Go</button>')
    login = {"url": f"{server.url}/login", "steps": [{"click": "button"}]}
    assert await values(club.rules(login, fetch=fetch, start=[server.url + path for path in paths])) == club.names
    assert club.token <= 6


async def test_a_saved_session_outlives_a_link_that_only_drops_its_cookie(server, tmp_path):
    club = Club(server, extra=["/p/logout"])
    server.html("/p/logout", FORM, headers={"Set-Cookie": "t=; Path=/; Max-Age=0"})
    write_state(tmp_path / "me.json", club.grant())
    assert await values(club.rules({"state": str(tmp_path / "me.json")})) == club.names


def private_api(club, reply, refusal):
    def answer(request):
        if request.cookies.get("t") != str(club.token) or club.left <= 0:
            return refusal()
        club.left -= 1
        return reply(request)

    club.server.handle("/data", answer)


@pytest.mark.parametrize("refusal", [redirect_to("/login"), lambda: web.Response(status=401)], ids=["302", "401"])
async def test_a_session_that_ends_in_the_middle_of_a_list(server, refusal):
    club = Club(server, lasts=3)

    def rows(request):
        club._lasts = 99
        return web.json_response(int(request.query["page"]))

    private_api(club, rows, refusal)
    script = """let page = 0; (more.onclick = async () => { const n = await (await fetch(`/data?page=${page}`)).json();
        if (++page == 6) more.remove(); list.innerHTML += `<li>item ${n}` })()"""
    server.html("/list", f"<p id=me></p><ul id=list></ul><button id=more>More</button><script>{script}</script>")
    rule = {"each": "li", "steps": [{"click": {"css": "#more", "repeat": 9}}], "fields": {"v": {"xpath": "."}}}
    assert await values(club.rules(fetch="browser", start=f"{server.url}/list", rules=[rule])) == club.names[:6]


def shells(club, draws_check):
    """An app whose pages are all one empty shell, and whose data needs the session."""
    script = f"""{"document.body.id = 'me';" * draws_check} fetch('/data?n=' + location.pathname.slice(3))
        .then((reply) => reply.json()).then((name) => {{ document.body.id = 'me'; document.body.innerHTML = name }})"""
    for number in range(8):
        club.server.html(f"/p/{number}", f"<body><script>{script}</script>")
    rule = {"name": "item", "fields": {"v": "body"}}
    return {"start": [f"{club.server.url}/p/{number}" for number in range(8)], "rules": [rule], "concurrency": 1}


async def test_auto_does_not_take_an_app_s_shell_for_an_expired_session(server, tmp_path):
    club = Club(server)
    private_api(club, lambda request: web.json_response(f"item {request.query['n']}"), lambda: web.Response(status=401))
    write_state(tmp_path / "me.json", club.grant())
    rules = club.rules({"state": str(tmp_path / "me.json")}, fetch="auto", **shells(club, draws_check=False))
    assert await values(rules) == club.names


@pytest.mark.parametrize("fetch", ["browser", "auto"])
async def test_a_forbidden_item_does_not_hide_a_later_expiry(server, fetch):
    club = Club(server, lasts=4)

    def item(request):
        return (
            web.Response(status=403) if request.query["n"] == "1" else web.json_response(f"item {request.query['n']}")
        )

    private_api(club, item, lambda: web.Response(status=401))
    found = await values(club.rules(fetch=fetch, retries=0, **shells(club, draws_check=True)))
    assert found == [name for name in club.names if name != "item 1"]

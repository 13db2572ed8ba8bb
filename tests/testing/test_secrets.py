import html
import json
from base64 import b64decode, b64encode
from urllib.parse import quote, quote_plus

import pytest
from aiohttp import web
from hypothesis import example, given
from hypothesis import strategies as st

from spa_crawler.testing.scrubber import Scrubber
from tests.server import html_reply

SPELLINGS = [
    str,
    quote,
    quote_plus,
    html.escape,
    lambda text: quote(quote(text, safe=""), safe=""),
    lambda text: json.dumps(text)[1:-1].replace("/", "\\/").replace("<", "\\u003c"),
    lambda text: json.dumps(json.dumps(text, ensure_ascii=False))[3:-3],
    lambda text: html.escape(json.dumps(text)[1:-1]),
    lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
]
SECRETS = st.text("ab19 &<>\"'/\\+%=é茶😀", min_size=3, max_size=12).map("k3y{}z".format)


@example('k3y11"z', SPELLINGS[-2])
@given(SECRETS, st.sampled_from(SPELLINGS))
def test_every_spelling_becomes_the_stand_in(secret, spell):
    assert Scrubber({secret: "hidden_x"}).text(f"(={spell(secret)};)") == "(=hidden_x;)"


@given(SECRETS, st.text("uv:", max_size=5))
def test_base64_is_encoded_anew(secret, before):
    hidden = Scrubber({secret: "hidden_x"}).data(b"Basic " + b64encode(f"{before}{secret}!".encode()))
    assert b64decode(hidden.removeprefix(b"Basic ")) == f"{before}hidden_x!".encode()


def test_a_common_word_is_left_inside_longer_ones():
    text = Scrubber({"test": "hidden_x"}).text("latest tests /a/.test(b) q=test a%20test")
    assert text == "latest tests /a/.test(b) q=hidden_x a%20hidden_x"


def assert_absent(project, *secrets):
    everything = project.everything().lower()
    assert [secret for secret in secrets if secret.lower().encode() in everything] == []


@pytest.mark.parametrize("later", ["another-value-77", None])
def test_variables_are_hidden_and_need_not_be_set(project, server, monkeypatch, later):
    def echo(request):
        reply = html_reply(f"<h1>{request.headers['X-Key']}</h1><p>{request.headers['Cookie']} sid=zq81served</p>")
        reply.set_cookie("sid", "zq81served")
        return reply

    server.handle("/shop/acme-north", echo)
    variables = {"BASE": server.url, "KEY": "zq81 key&/", "TENANT": "acme-north", "RATE": "100/s", "TRIES": "1"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    rule = {"match": "/shop/${TENANT}", "fields": {"key": "h1", "cookies": "p"}}
    keys = {"headers": {"X-Key": "${KEY}"}, "cookies": {"who": "zq81cookie"}, "rate": "${RATE}", "retries": "${TRIES}"}
    project.write("${BASE}/", rule, fetch="http", **keys)
    project.record(f"{server.url}/shop/acme-north")
    assert_absent(project, "zq81", "acme-north", f"127.0.0.1:{server.port}", "100/s", "set-cookie")
    assert project.expected("shop-hidden-tenant")["records"][0]["key"] == "hidden_key"
    assert project.test("--live").exit_code == 0
    for name in ("BASE", "KEY", "TENANT") if later else variables:
        monkeypatch.setenv(name, f"http://{later}") if later else monkeypatch.delenv(name)
    assert project.faults() == project.faults(render=True) == []


def test_a_user_named_like_a_path_does_not_break_the_rule(project, server, monkeypatch):
    monkeypatch.setenv("WHO", "admin")
    server.html("/admin/1", "<h1>Oolong</h1>")
    project.write(
        server.url, {"match": "/admin/*", "fields": {"name": "h1"}}, fetch="http", headers={"X-Who": "${WHO}"}
    )
    project.record(f"{server.url}/admin/1")
    assert project.expected("admin-1")["records"][0]["name"] == "Oolong"


def test_a_value_too_short_to_hide_is_asked_for(project, server, monkeypatch):
    monkeypatch.setenv("TONGUE", "en")
    server.html("/en/1", "<h1>Oolong</h1>")
    project.write(server.url, {"match": "/${TONGUE}/*", "fields": {"name": "h1"}}, fetch="http")
    project.record(f"{server.url}/en/1")
    assert project.faults() == []
    monkeypatch.delenv("TONGUE")
    assert "no stand-in: TONGUE" in project.test().output


def test_one_cookie_of_a_header_is_hidden(project, server):
    server.html("/", "<h1>Hello zqvisitor</h1>")
    project.write(server.url, {"fields": {"name": "h1"}}, fetch="http", headers={"Cookie": "a=1; who=zqvisitor"})
    project.record(server.url)
    assert_absent(project, "zqvisitor")


def test_a_password_is_hidden_though_its_form_is_gone(project, server):
    server.html("/", "<form method=post action=/done><input name=a type=password><input name=pin><button></form>")
    server.html("/done", "<h1>Welcome</h1>")
    steps = [{"fill": {"css": "[name=a]", "text": "zq81 typed"}}, {"fill": {"css": "input + input", "text": "739"}}]
    project.write(server.url, {"steps": [*steps, {"click": "button"}], "fields": {"name": "h1"}})
    project.record(server.url)
    assert b'"a=hidden_typed_page_1&pin=hidden"' in project.everything()
    assert project.faults(render=True) == []


def test_a_short_secret_is_hidden_where_it_is_sent_and_kept(project, server, monkeypatch):
    server.html("/in", "<nav></nav><script>document.cookie = 'uid=4821'; localStorage.token = 'q7z'</script>")
    server.html("/", "<nav></nav><form method=post action=/done><input name=a><button></form>")
    server.html("/done", "<nav></nav><h1>Welcome</h1>")
    monkeypatch.setenv("CODE", "k9z")
    rule = {"steps": [{"fill": {"css": "input", "text": "${CODE}"}}, {"click": "button"}], "fields": {"name": "h1"}}
    project.write(server.url, rule, login={"url": f"{server.url}/in", "check": "nav"}, cookies={"who": "j5z"})
    project.record(server.url)
    assert_absent(project, "k9z", '"4821"', "q7z", "j5z")
    assert project.faults(render=True) == []
    monkeypatch.delenv("CODE")
    assert project.faults() == project.faults(render=True) == []


def test_a_secret_link_in_a_variable_is_hidden(project, server, monkeypatch):
    server.html("/Share2/xKqTzWpb", "<h1>Oolong</h1>")
    monkeypatch.setenv("LINK", f"{server.url}/Share2/xKqTzWpb")
    project.write("${LINK}", {"match": "/Share2/*", "fields": {"name": "h1"}}, fetch="http")
    project.record(f"{server.url}/Share2/xKqTzWpb")
    assert_absent(project, "xKqTzWpb")
    assert project.test("--live").exit_code == 0
    monkeypatch.delenv("LINK")
    assert project.faults() == []


SIGN_IN = """<input id=word><button onclick="fetch('/session', {method: 'POST', body: word.value})
    .then((reply) => reply.text()).then((token) => { localStorage.jwt = token; location = '/account' })">Go</button>"""
ACCOUNT = """<nav></nav><h1></h1><input id=again type=password><button>Confirm</button><p></p><script>
    if (!localStorage.jwt) location = '/sign-in';
    const ask = (options) => fetch('/me', {headers: {Authorization: 'Bearer ' + localStorage.jwt}, ...options})
        .then((reply) => reply.text());
    ask().then((text) => { document.querySelector('h1').textContent = text });
    document.querySelector('button').onclick = () => ask({method: 'POST', body: 'w=' + again.value})
        .then((text) => { document.querySelector('p').textContent = text });
    </script>"""


def test_a_signed_in_page_replays_without_signing_in(project, server, monkeypatch):
    def session(request):
        reply = web.Response(text="zq81bearer0123456789")
        reply.set_cookie("sid", "zq81session", httponly=True)
        return reply

    async def me(request):
        return web.Response(text=f"{request.headers['Authorization']} {request.cookies['sid']} {await request.text()}")

    server.html("/sign-in", SIGN_IN)
    server.html("/account", ACCOUNT)
    server.handle("/session", session)
    server.handle("/me", me)
    monkeypatch.setenv("WORD", "zq81 sesame")
    steps = [{"fill": {"css": "#word", "text": "${WORD}"}}, {"click": "button"}]
    confirm = [{"fill": {"css": "#again", "text": "zq81typed"}}, {"click": "button"}]
    login = {"url": f"{server.url}/sign-in", "steps": steps, "check": "nav"}
    project.write(f"{server.url}/account", {"steps": confirm, "fields": {"who": "h1", "said": "p"}}, login=login)
    project.record(f"{server.url}/account")
    assert_absent(project, "zq81")
    assert project.expected("account")["records"][0]["said"].endswith("w=hidden_typed_page_1")
    monkeypatch.delenv("WORD")
    server.seen.clear()
    assert project.faults() == project.faults(render=True) == []
    assert server.seen == []

"""What every fetcher must do alike."""

import asyncio
import gzip

import pytest
from aiohttp import web

from spa_crawler.errors import Fault, FetchError, Refused
from tests.fetchers.parts import ALL, PASSWORD, client, closed_port, proxy, replying
from tests.server import html_reply

pytestmark = pytest.mark.parametrize("way", ALL)


async def failure(attempt):
    with pytest.raises(FetchError) as caught:
        await attempt
    return caught.value


async def test_pages_and_error_statuses(way, server):
    target = "/a%2Fb/%7Ex;v=1?z=1&a=%7e&q=a+b%20c&list[]=|"
    server.html(target, "<h1>Grüße</h1>")
    server.html("/mark?", "<h1>mark</h1>")
    server.html("/gone", "<h1>gone</h1>", status=404)
    server.html("/busy", "busy", status=429, headers={"Retry-After": "7"})
    server.file("/packed", gzip.compress(b"<h1>packed</h1>"), "text/html", headers={"Content-Encoding": "gzip"})
    server.html("/long", "<h1>long</h1>", headers={"Content-Security-Policy": "img-src" + " a.example" * 3000})
    async with client(way, server.url) as site:
        page = await site.get(server.url + target)
        assert (page.url, page.requested_url, page.status) == (server.url + target, server.url + target, 200)
        assert (page.media_type, page.mode) == ("text/html", site.mode)
        assert "<h1>Grüße</h1>" in page.body.decode()
        paths = ["mark?", "gone", "busy", "packed", "long"]
        mark, gone, busy, packed, long = await asyncio.gather(*(site.get(f"{server.url}/{path}") for path in paths))
    assert (mark.status, gone.status, busy.status, busy.headers["retry-after"]) == (200, 404, 429, "7")
    assert b"<h1>packed</h1>" in packed.body
    assert b"<h1>long</h1>" in long.body


async def test_each_hop_is_admitted_before_it_is_sent(way, server):
    server.redirect("/a", "/b", 301)
    server.redirect("/b", "c?x=1", 307)
    server.html("/c", "<h1>end</h1>")
    server.redirect("/sneak", "/barred")
    admitted = []

    async def admit(url):
        path = url.removeprefix(server.url).partition("#")[0]
        assert not server.asked(path)
        admitted.append(path)
        if path == "/barred":
            raise Refused("robots.txt", url)

    async with client(way, server.url) as site:
        page = await site.get(f"{server.url}/a#/route", admit=admit, inspect=True)
        assert (page.url, admitted) == (f"{server.url}/c?x=1#/route", ["/a", "/b", "/c?x=1"])
        assert [each.status for each in page.responses if each.resource == "document"] == [301, 307, 200]
        with pytest.raises(Refused, match=r"robots\.txt"):
            await site.get(f"{server.url}/sneak", admit=admit)
    assert not server.asked("/barred")


async def test_redirects_end_at_the_limit_and_never_reach_a_file(way, server, tmp_path):
    (tmp_path / "local.html").write_text("<h1>local</h1>")
    server.redirect("/file", (tmp_path / "local.html").as_uri())
    server.redirect("/loop", "/loop")
    async with client(way, server.url, redirects=3) as site:
        assert (await failure(site.get(f"{server.url}/loop"))).fault is Fault.LASTING
        for url in (f"{server.url}/file", (tmp_path / "local.html").as_uri()):
            with pytest.raises((Refused, FetchError)):
                await site.get(url)
    assert len(server.asked("/loop")) == 4


async def test_identity_goes_only_to_hosts_in_scope(way, server, new_server):
    other, named = new_server(), new_server()
    server.redirect("/", f"{other.url}/")
    other.redirect("/", f"{named.url}/")
    named.html("/", "<h1>end</h1>")
    headers = [{"values": {"X-Key": "ours"}}, {"match": f"{named.url}/*", "values": {"X-Other": "theirs"}}]
    start = server.url.replace("//", "//bob:hunter%402@") + "/"
    async with client(way, start, user_agent="PriceBot/1.0", headers=headers, cookies={"plan": "a=b"}) as site:
        await site.get(start)
    sent = [each.asked("/")[-1].headers for each in (server, other, named)]
    assert [each["User-Agent"] for each in sent] == ["PriceBot/1.0"] * 3
    assert [each.get("X-Key") for each in sent] == ["ours", None, None]
    assert [each.get("X-Other") for each in sent] == [None, None, "theirs"]
    assert [each.get("Authorization") for each in sent] == ["Basic Ym9iOmh1bnRlckAy", None, None]
    assert sent[0]["Cookie"] == "plan=a=b"


async def test_a_page_holds_no_secrets(way, server):
    server.html("/", "ok", headers={"Set-Cookie": "session=secret-one"})
    start = server.url.replace("//", "//bob:secret-two@")
    async with client(way, start) as site:
        page = await site.get(start, inspect=True)
    assert "secret" not in repr((page.url, page.headers, page.responses))


async def test_cookies_that_the_site_sets_or_a_state_holds(way, server):
    server.html("/set", "ok", status=302, headers={"Location": "/show", "Set-Cookie": "plan=new"})
    server.handle("/show", lambda request: html_reply(f"<p>[{request.headers.get('Cookie')}]</p>"))
    cookie = {"name": "session", "value": "s1", "domain": "127.0.0.1", "path": "/", "expires": -1}
    async with client(way, server.url, cookies={"plan": "old"}, concurrency=1) as site:
        assert b"[plan=new]" in (await site.get(f"{server.url}/set")).body
        assert b"[plan=new]" in (await site.get(f"{server.url}/show")).body
        await site.fetcher.adopt({"cookies": [cookie], "origins": []})
        assert b"session=s1" in (await site.get(f"{server.url}/show")).body


async def test_faults_are_named_and_leave_the_fetcher_usable(way, server, new_server, tls):
    async def drip(request):
        reply = web.StreamResponse(headers={"Content-Type": "text/html"})
        await reply.prepare(request)
        for _ in range(300):
            await reply.write(b" ")
            await asyncio.sleep(0.1)
        return reply

    server.handle("/drip", drip)
    server.html("/", "<h1>fine</h1>")
    untrusted = new_server(ssl_context=tls)
    short = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 999\r\n\r\n<li>a"
    async with client(way, server.url) as site, closed_port() as nowhere, replying(short) as cut:
        down = await failure(site.get(f"http://{nowhere}/"))
        assert (down.reason, down.fault) == ("host unreachable", Fault.UNREACHABLE)
        certificate = await failure(site.get(untrusted.url))
        assert (certificate.reason, certificate.fault, untrusted.seen) == ("bad certificate", Fault.LASTING, [])
        assert (await failure(site.get(cut))).fault is Fault.PASSING
        assert (await failure(site.get(f"{server.url}/drip", timeout=0.5))).fault is Fault.PASSING
        assert b"fine" in (await site.get(server.url)).body


async def test_proxies_carry_everything_and_dead_ones_cost_nothing(way, server):
    server.catalogue(6)
    async with (
        proxy() as first,
        proxy("socks5") as second,
        proxy(password="wrong") as wrong,
        closed_port() as dead,
        client(way, server.url, proxy=[f"http://{dead}", wrong.url, first.url, second.url]) as site,
    ):
        for number in range(6):
            assert f"Item {number:04}".encode() in (await site.get(f"{server.url}/item/{number}")).body
    assert first.asked
    assert second.asked
    assert len(server.under("/item/")) == 6
    assert not any("Proxy-Authorization" in seen.headers for seen in server.seen)


async def test_a_proxy_that_fails_is_named_and_never_bypassed(way, server):
    async with proxy(password=f"{PASSWORD}!") as wrong, client(way, server.url, proxy=wrong.url) as site:
        error = await failure(site.get(server.url))
    assert (error.reason, error.fault, server.seen) == ("proxy unreachable", Fault.UNREACHABLE, [])
    assert "407" in error.detail
    assert "word%2F" not in repr(error)


async def test_a_public_crawl_is_not_led_to_loopback(way, server, new_server, dns):
    inside = new_server()
    dns["localhost"] = ["127.0.0.1"]
    server.html("/", f"<h1>ok</h1><script src='{inside.url}/a.js'></script><iframe src='{inside.url}/f'></iframe>")
    hosts = ["127.0.0.1", "2130706433", "[::ffff:127.0.0.1]", "localhost"]
    for number, host in enumerate(hosts):
        server.redirect(f"/to/{number}", f"http://{host}:{inside.port}/")
    # The first start URL does not resolve, so it counts as public. It is never requested.
    async with client(way, ["http://shop.localhost/", server.url]) as site:
        assert b"<h1>ok</h1>" in (await site.get(server.url)).body
        for url in (inside.url, *(f"{server.url}/to/{number}" for number in range(len(hosts)))):
            with pytest.raises(Refused, match="private address"):
                await site.get(url)
    assert inside.seen == []

"""Addresses other than loopback are only ever text here: nothing connects to them."""

from ipaddress import IPv4Address, IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spa_crawler.errors import FetchError, Refused
from spa_crawler.fetchers import guard as guard_module
from spa_crawler.fetchers.guard import Guard, is_public
from spa_crawler.fetchers.network import Network
from spa_crawler.rules import Scope, parse
from tests.fetchers.parts import PLAIN, client

PUBLIC = "93.184.215.14"
START = "https://shop.example/"
PRIVATE_HOSTS = """
    127.0.0.1 127.1 0x7f.1 0177.0.0.1 2130706433 １２７.0.0.1 127.0.0.1. 0 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1
    169.254.1.1 100.64.0.1 192.0.0.99 198.18.0.1 224.0.0.1 255.255.255.255 [::] [::1] [::ffff:10.0.0.1] [::10.0.0.1]
    [64:ff9b::10.0.0.1] [64:ff9b:1::1] [2002:a00:1::] [2001::1] [fe80::1] [fec0::1] [fd00::1] [ff02::1] user@10.0.0.1
""".split()  # noqa: SIM905


@pytest.fixture(autouse=True)
def public_shop(dns):
    dns["shop.example"] = [PUBLIC]


async def passes(guard, url):
    try:
        await guard.check(url)
    except Refused:
        return False
    return True


def network(**settings):
    rules = parse({"start": START, **settings})
    return Network(rules, Scope(rules))


@pytest.mark.parametrize("proxied", [False, True])
async def test_private_addresses_in_any_spelling(proxied):
    guard = Guard([START], proxied=proxied)
    assert [host for host in PRIVATE_HOSTS if await passes(guard, f"http://{host}/")] == []
    for host in (PUBLIC, f"[::ffff:{PUBLIC}]", f"[64:ff9b::{PUBLIC}]", "[2606:2800:21f::1]"):
        assert await passes(guard, f"http://{host}/")


@given(st.ip_addresses(v=4))
def test_an_ipv4_address_is_judged_alike_inside_ipv6(address):
    wrapped = [f"::ffff:{address}", f"64:ff9b::{address}", (0x2002 << 112) | (int(address) << 80)]
    assert {is_public(IPv6Address(each)) for each in wrapped} == {is_public(IPv4Address(address))}


async def test_only_the_public_part_of_an_answer_is_used(dns):
    dns.update({"mixed.example": ["10.0.0.1", PUBLIC], "inside.example": ["10.0.0.1"]})
    guard = Guard([START])
    assert await guard.addresses("http://mixed.example/") == [PUBLIC]
    assert not await passes(guard, "http://inside.example/")


async def test_a_start_host_cannot_turn_private(dns, monkeypatch):
    monkeypatch.setattr(guard_module, "_ANSWER_SECONDS", 0)
    guard = Guard([START])
    await guard.prepare()
    dns["shop.example"] = ["127.0.0.1"]
    assert not await passes(guard, START)


@pytest.mark.parametrize(
    ("starts", "active"),
    [(["http://10.0.0.1/", "http://wiki.example/"], False), (["http://10.0.0.1/", START], True), ([START], True)],
)
async def test_it_stands_down_only_if_every_start_is_private(dns, starts, active):
    dns["wiki.example"] = ["192.168.0.9"]
    guard = Guard(starts)
    assert await passes(guard, "http://10.9.9.9/") is not active
    assert guard.active is active


@pytest.mark.parametrize(
    "settings",
    [
        {"start": [START, "http://10.0.0.5:81/"]},
        {"scope": {"allow": ["shop.example/*", "10.0.0.5:81/*"]}},
        {"sitemaps": ["http://10.0.0.5:81/map.xml"]},
        {"setup": {"url": "http://10.0.0.5:81/", "steps": [{"click": "a"}]}},
        {"fetch": "http", "rules": [{"match": "/p/{id}", "via": "http://10.0.0.5:81/api/{id}", "fields": {"a": "b"}}]},
    ],
)
async def test_the_rules_may_name_a_private_host(settings):
    guard = network(**settings).guard
    urls = ["http://10.0.0.5:81/x", "http://10.0.0.5:22/", "http://10.0.0.6:81/"]
    assert [await passes(guard, url) for url in urls] == [True, False, False]


async def test_a_wildcard_or_a_regex_names_no_host(dns):
    dns["a.shop.example"] = ["10.0.0.1"]
    guard = network(scope={"allow": [{"host": "*.shop.example"}, {"regex": "."}]}).guard
    assert not await passes(guard, "https://a.shop.example/")


async def test_behind_a_proxy_hosts_are_judged_by_their_spelling(monkeypatch):
    monkeypatch.delattr(guard_module, "look_up")
    guard = network(proxy="http://127.0.0.1:3128").guard
    hosts = ["other.example", "127.0.0.1:3128", "localhost", "a.localhost.", "printer", "db.internal"]
    assert [host for host in hosts if await passes(guard, f"http://{host}/")] == ["other.example"]


@pytest.mark.parametrize("way", PLAIN)
async def test_the_answer_at_connect_time_is_the_one_checked(way, server, dns):
    dns["localhost"] = ["127.0.0.1"]
    async with client(way, "http://shop.localhost/") as site:
        with pytest.raises(Refused, match="private address"):
            await site.get(f"http://localhost:{server.port}/")
    assert server.seen == []


@pytest.mark.parametrize("way", PLAIN)
async def test_transports_connect_to_the_guards_answer_and_no_other(way, server, dns):
    url = f"http://localhost:{server.port}/"
    dns["localhost"] = ["::1"]  # The server is not there, though the system's own answer would find it.
    async with client(way, url) as site:
        with pytest.raises(FetchError, match="host unreachable"):
            await site.get(url)
    dns["localhost"] = ["::1", "127.0.0.1"]
    async with client(way, url) as site:
        assert (await site.get(url)).status == 404

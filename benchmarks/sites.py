"""Serve one benchmark site on loopback, and print the URL to start from."""

import argparse
import asyncio
import random
import resource
import struct
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from urllib.parse import urlsplit

import orjson
import uvloop
from aiohttp import web

from benchmarks import catalogue, install

SITES = (*install.APPS, "plain", "list", "bare")
API_DELAY = 0.04
_IMMUTABLE = {"Cache-Control": "max-age=86400, immutable"}
_PIXELS = random.Random(0).randbytes(120 * 120 * 3)
_PHOTO = struct.pack("<2sI4xIIiiHH24x", b"BM", 54 + len(_PIXELS), 54, 40, 120, 120, 1, 24) + _PIXELS


def _html(text: str) -> web.Response:
    return web.Response(text=text, content_type="text/html")


class AppSite:
    """An empty shell at every route, its bundle, and the API that fills it."""

    def __init__(self, name: str, size: int) -> None:
        self._size = size
        self._assets = {}
        if name not in install.APPS:
            self._shell = (install.SOURCES / f"{name}.html").read_text()
            return
        self._assets = {file.name: file.read_bytes() for file in install.bundle(name).iterdir()}
        styles = '<link rel="stylesheet" href="/app.css">' if "app.css" in self._assets else ""
        self._shell = f'<!doctype html><html lang="en"><title>Shop</title>{styles}<script defer src="/app.js"></script>'
        self._shell += '<div id="app"></div>'

    async def __call__(self, request: web.BaseRequest) -> web.Response:
        match request.path.split("/")[1:]:
            case ["catalogue" | "product", _]:
                return _html(self._shell)
            case [name] if name in self._assets:
                media_type = "text/css" if name.endswith(".css") else "text/javascript"
                return web.Response(body=self._assets[name], content_type=media_type, headers=_IMMUTABLE)
            case ["photos", _]:
                return web.Response(body=_PHOTO, content_type="image/bmp", headers=_IMMUTABLE)
            case ["collect"]:
                return web.Response(status=204)
            case ["api", "catalogue", page]:
                data = catalogue.listing(int(page), self._size)
            case ["api", "products", number]:
                data = catalogue.product(int(number), self._size)
            case ["api", "reviews", number]:
                data = {"reviews": catalogue.reviews(int(number))}
            case _:
                return web.Response(status=404)
        await asyncio.sleep(API_DELAY)
        return web.Response(body=orjson.dumps(data), content_type="application/json")


class PlainSite:
    """The same shop rendered on the server: pages of about 20 kB with a menu and a long footer."""

    def __init__(self, size: int) -> None:
        self._size = size
        menu = self._tiles([catalogue.tile(number) for number in range(min(size, 30))])
        note = "<li class='note'><span class='icon'></span><em>Free returns</em> within thirty days of delivery</li>"
        self._top = f'<!doctype html><html lang="en"><title>Shop</title><header>{menu}</header><main>'
        self._bottom = f"</main><footer><ul>{note * 150}</ul></footer>"

    async def __call__(self, request: web.BaseRequest) -> web.Response:
        match request.path.split("/")[1:]:
            case ["catalogue", page]:
                return _html(self._top + self._listing(int(page)) + self._bottom)
            case ["product", number]:
                return _html(self._top + self._product(int(number)) + self._bottom)
        return web.Response(status=404)

    @staticmethod
    def _tiles(tiles: list[dict]) -> str:
        return "".join([f'<div class="tile"><a href="{t["href"]}">{escape(t["name"])}</a></div>' for t in tiles])

    def _listing(self, page: int) -> str:
        listing = catalogue.listing(page, self._size)
        return self._tiles(listing["products"]) + "".join(f'<a href="{href}">More</a>' for href in listing["pages"])

    def _product(self, number: int) -> str:
        product = catalogue.product(number, self._size)
        parts = [
            f'<h1>{escape(product["name"])}</h1><img src="{product["photo"]}" alt="">',
            f'<p class="price">${product["price"]:,.2f}</p>',
            *(f'<span class="keyword">{escape(tag)}</span>' for tag in product["tags"]),
            *(f"<dl><dt>{spec['label']}</dt><dd>{escape(spec['value'])}</dd></dl>" for spec in product["specs"]),
            *(f'<p class="review">{escape(review["text"])}</p>' for review in catalogue.reviews(number)),
        ]
        return "".join(parts) + self._tiles(product["related"])


class Front:
    """Counts requests and, given a seed, fails one in ten.

    No page fails more than twice, its scripts and calls included, so chance alone never uses up its retries.
    """

    def __init__(self, site: AppSite | PlainSite, seed: int | None) -> None:
        self._site = site
        self._seed = seed
        self._requests = 0
        self._asked: Counter[str] = Counter()
        self._failed: Counter[str] = Counter()

    async def __call__(self, request: web.BaseRequest) -> web.Response:
        if request.path == "/traffic":
            return web.json_response({"requests": self._requests, "failed requests": self._failed.total()})
        self._requests += 1
        if self._seed is None:
            return await self._site(request)
        is_page = request.path.startswith(("/catalogue/", "/product/"))
        page = request.path if is_page else urlsplit(request.headers.get("Referer", request.path)).path
        self._asked[page] += 1
        chance = random.Random(f"{self._seed} {page} {self._asked[page]}")
        if chance.random() >= 0.1 or self._failed[page] == 2:
            return await self._site(request)
        self._failed[page] += 1
        if chance.random() < 0.25 and request.transport:
            request.transport.abort()
        return web.Response(status=chance.choice((500, 502, 504)))


def loopback_hosts(count: int) -> list[str]:
    return [f"127.0.{index // 250}.{index % 250 + 1}" for index in range(count)]


@contextmanager
def serve(site: str, size: int, *options: str) -> Iterator[str]:
    """Run a site in a process of its own. Gives the URL to start from."""
    command = [sys.executable, "-m", "benchmarks.sites", site, f"--size={size}", *options]
    with subprocess.Popen(command, cwd=Path(__file__).parent.parent, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not (url := server.stdout.readline().strip()):
                raise SystemExit(f"The {site} site did not start.")
            yield url
        finally:
            server.kill()


async def _listen(options: argparse.Namespace) -> None:
    site = PlainSite(options.size) if options.site == "plain" else AppSite(options.site, options.size)
    runner = web.ServerRunner(web.Server(Front(site, options.flaky), access_log=None))
    await runner.setup()
    port = options.port
    for host in loopback_hosts(options.hosts):
        await web.TCPSite(runner, host, port, backlog=1024).start()
        port = port or runner.addresses[0][1]
    print(f"http://127.0.0.1:{port}/catalogue/1", flush=True)
    await asyncio.Event().wait()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sites", description=__doc__)
    parser.add_argument("site", choices=SITES)
    parser.add_argument("--size", type=int, default=200, help="products")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--hosts", type=int, default=1, help="loopback addresses to listen on")
    parser.add_argument("--flaky", type=int, metavar="SEED", help="fail one request in ten")
    options = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # Each host takes a socket.
    uvloop.run(_listen(options))


if __name__ == "__main__":
    main()

"""The sample app's pages: the empty shell that scripts fill, and the few that the server writes itself."""

from collections import Counter
from html import escape
from pathlib import Path

from aiohttp import web

from spa_crawler.demo import api
from spa_crawler.demo.catalogue import PRODUCTS

_STATIC = Path(__file__).with_name("static")

routes = web.RouteTableDef()


def build_site() -> web.Application:
    site = web.Application()
    site[api.CALLS], site[api.SESSIONS] = Counter(), set()
    site.add_routes([*api.routes, *routes, web.static("/static", _STATIC)])
    return site


def _shell(status: int = 200) -> web.FileResponse:
    return web.FileResponse(_STATIC / "index.html", status=status, headers={"Cache-Control": "no-store"})


def _plain(title: str, markup: str) -> web.Response:
    head = f'<meta charset="utf-8"><title>{escape(title)}</title><link rel="stylesheet" href="/static/style.css">'
    text = f'<!doctype html><html lang="en">{head}<main><h1>{escape(title)}</h1>{markup}</main></html>'
    return web.Response(text=text, content_type="text/html")


@routes.get("/")
@routes.get("/product/{id}")
@routes.get("/recipes{corner:(/.*)?}")
async def shell(request: web.Request) -> web.StreamResponse:
    return _shell()


@routes.get("/robots.txt")
async def robots(request: web.Request) -> web.Response:
    return web.Response(text="User-agent: *\nAllow: /\n")


@routes.get("/photos/{id}.svg")
async def photo(request: web.Request) -> web.Response:
    disc = f'<circle cx="50" cy="50" r="40" stroke="gray" fill="{api.product_of(request)["colour"]}"/>'
    picture = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">{disc}</svg>'
    return web.Response(text=picture, content_type="image/svg+xml")


@routes.get("/old/http")
async def moved(request: web.Request) -> web.Response:
    raise web.HTTPMovedPermanently("/product/1")


@routes.get("/old/meta")
async def refreshed(request: web.Request) -> web.Response:
    return _plain("Moved", '<meta http-equiv="refresh" content="0; url=/product/2">')


@routes.get("/old/script")
async def replaced(request: web.Request) -> web.Response:
    return _plain("Moved", '<script>setTimeout(() => location.replace("/product/3"), 200)</script>')


@routes.get("/outlet/{id}")
async def outlet(request: web.Request) -> web.StreamResponse:
    """As a static host does, serve the shell as the 404 page. One address also turns every other visitor away."""
    if request.match_info["id"] == "2" and api.is_odd_call(request):
        return _plain("One moment", '<p class="too-busy">Too many visitors. Come back shortly.</p>')
    return _shell(404)


@routes.get("/plain/")
async def plain_list(request: web.Request) -> web.Response:
    items, next_page = api.page_of(request, PRODUCTS)
    links = "".join(f'<li><a href="product/{item["id"]}">{escape(item["name"])}</a>' for item in items)
    onward = f'<a rel="next" href="?page={next_page}">Next</a>' if next_page else ""
    return _plain("Catalogue", f"<ul>{links}</ul>{onward}")


@routes.get("/plain/product/{id}")
async def plain_product(request: web.Request) -> web.Response:
    item = api.product_of(request)
    return _plain(item["name"], f'<p class="price">${item["price"]:.2f}</p><p>{escape(item["description"])}</p>')

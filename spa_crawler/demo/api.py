"""The sample app's JSON API."""

import asyncio
import secrets
from collections import Counter

from aiohttp import web

from spa_crawler.demo.catalogue import BY_ID, PRODUCTS, Product

PAGE_SIZE = 8
PASSWORD = "open-sesame"
_LATENCY = 0.05  # So that a page is really incomplete when it has loaded.

CALLS = web.AppKey("calls", Counter[str])
SESSIONS = web.AppKey("sessions", set[str])

routes = web.RouteTableDef()


def product_of(request: web.Request) -> Product:
    if (found := BY_ID.get(request.match_info["id"])) is None:
        raise web.HTTPNotFound
    return found


def page_of(request: web.Request, items: list[Product]) -> tuple[list[Product], int | None]:
    """The items on the requested page, and the number of the next page."""
    try:
        page = max(int(request.query.get("page", "1")), 1)
    except ValueError:
        raise web.HTTPBadRequest(text="page must be a number") from None
    end = page * PAGE_SIZE
    return items[end - PAGE_SIZE : end], page + 1 if end < len(items) else None


def is_odd_call(request: web.Request) -> bool:
    """True for every other call to a path, starting with the first, so each crawl meets the same faults."""
    request.app[CALLS][request.path] += 1
    return request.app[CALLS][request.path] % 2 == 1


async def _reply(value: object) -> web.Response:
    await asyncio.sleep(_LATENCY)
    return web.json_response(value)


@routes.get("/api/products")
async def products(request: web.Request) -> web.Response:
    wanted = request.query.get("q", "").lower()
    found = [item for item in PRODUCTS if wanted in item["name"].lower()]
    items, next_page = page_of(request, found)
    rows = [{"id": item["id"], "name": item["name"], "price": item["price"]} for item in items]
    return await _reply({"total": len(found), "next": next_page, "items": rows})


@routes.get("/api/products/{id}")
async def product(request: web.Request) -> web.Response:
    return await _reply(product_of(request))


@routes.get("/api/stock/{id}")
async def stock(request: web.Request) -> web.Response:
    return await _reply({"warehouse": "North", "left": product_of(request)["stock"]})


@routes.get("/api/reviews")
async def reviews(request: web.Request) -> web.Response:
    if is_odd_call(request):
        raise web.HTTPInternalServerError
    return await _reply(["Boils fast.", "The lid rattles."])


@routes.get("/api/visitors")
async def visitors(request: web.Request) -> web.Response:
    return await _reply(secrets.randbelow(90) + 10)


@routes.post("/api/session")
async def sign_in(request: web.Request) -> web.Response:
    if (await request.post()).get("password") != PASSWORD:
        raise web.HTTPUnauthorized
    token = secrets.token_hex(16)
    request.app[SESSIONS].add(token)
    reply = await _reply("signed in")
    reply.set_cookie("session", token, httponly=True)
    return reply


@routes.delete("/api/session")
async def sign_out(request: web.Request) -> web.Response:
    request.app[SESSIONS].discard(request.cookies.get("session", ""))
    return await _reply("signed out")


@routes.get("/api/orders")
async def orders(request: web.Request) -> web.Response:
    if request.cookies.get("session") not in request.app[SESSIONS]:
        raise web.HTTPUnauthorized
    return await _reply({str(1000 + item["id"]): item["name"] for item in PRODUCTS[:3]})

"""A loopback web server that a test fills with pages and then asks what it saw."""

import asyncio
import inspect
import threading
import time
from typing import NamedTuple

from aiohttp import web


class Seen(NamedTuple):
    at: float
    method: str
    target: str
    headers: dict


def html_reply(markup, status=200, headers=None):
    return web.Response(text="<!doctype html>" + markup, content_type="text/html", status=status, headers=headers)


class Server:
    def __init__(self, host="127.0.0.1", port=0, ssl_context=None):
        self.seen = []
        self.fallback = lambda request: web.Response(status=404)
        self._handlers = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.port = self._call(self._listen(host, port, ssl_context))
        self.url = f"{'https' if ssl_context else 'http'}://{host}:{self.port}"

    def handle(self, target, handler, delay=0):
        """Answer a path, or a path with its query, by a plain or async function of the request."""
        self._handlers[target] = (handler, delay)

    def html(self, target, markup, delay=0, status=200, headers=None):
        self.handle(target, lambda request: html_reply(markup, status, headers), delay)

    def json(self, target, value, delay=0, status=200):
        self.handle(target, lambda request: web.json_response(value, status=status), delay)

    def file(self, target, content, media_type, delay=0, status=200, headers=None):
        body = content.encode() if isinstance(content, str) else content
        headers = {"Content-Type": media_type, **(headers or {})}
        self.handle(target, lambda request: web.Response(body=body, status=status, headers=headers), delay)

    def redirect(self, target, location, status=302):
        self.handle(target, lambda request: web.Response(status=status, headers={"Location": location}))

    def links(self, target, *hrefs):
        self.html(target, " ".join(f'<a href="{href}">{href}</a>' for href in hrefs))

    def catalogue(self, size, delay=0):
        """Serve /item/0 and so on, linked from /. Returns their headings in order."""
        names = [f"Item {number:04}" for number in range(size)]
        self.links("/", *(f"/item/{number}" for number in range(size)))
        for number, name in enumerate(names):
            self.html(f"/item/{number}", f"<h1>{name}</h1>", delay)
        return names

    def asked(self, target):
        return [seen for seen in self.seen if seen.target == target]

    def under(self, prefix):
        return [seen for seen in self.seen if seen.target.startswith(prefix)]

    def close(self):
        if not self._loop.is_closed():
            self._call(self._stop())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _listen(self, host, port, ssl_context):
        self._runner = web.ServerRunner(web.Server(self._dispatch, access_log=None), shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, host, port, ssl_context=ssl_context, backlog=512).start()
        return self._runner.addresses[0][1]

    async def _stop(self):
        await self._runner.cleanup()
        left = asyncio.all_tasks() - {asyncio.current_task()}
        for task in left:
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)

    async def _dispatch(self, request):
        self.seen.append(Seen(time.monotonic(), request.method, request.raw_path, request.headers.copy()))
        found = self._handlers.get(request.raw_path) or self._handlers.get(request.path)
        handler, delay = found or (self.fallback, 0)
        await asyncio.sleep(delay)
        reply = handler(request)
        return await reply if inspect.isawaitable(reply) else reply

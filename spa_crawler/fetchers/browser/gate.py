"""What a tab may request: each hop of its document is admitted first, and replies that are no page are not drawn.

This uses CDP's Fetch domain, as Playwright's own routing turns the HTTP cache off and does not see redirects.
"""

import asyncio
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from playwright.async_api import CDPSession, Error

from spa_crawler.errors import Refused
from spa_crawler.fetchers import faults
from spa_crawler.fetchers.browser.deadline import Deadline
from spa_crawler.fetchers.browser.page_script import API
from spa_crawler.fetchers.browser.replay import Replay
from spa_crawler.fetchers.credentials import split_credentials
from spa_crawler.fetchers.network import Network
from spa_crawler.fetchers.protocol import Request
from spa_crawler.limits import MAX_REPLY_BYTES
from spa_crawler.model import Exchange

_DRAWN_TYPES = ("", "text/html", "application/xhtml+xml")
_REDIRECTS = (301, 302, 303, 307, 308)
_NO_CONTENT = (204, 205)
_UNREACHABLE = ("ConnectionRefused", "ConnectionFailed", "NameNotResolved", "AddressUnreachable")
_TRANSFER_HEADERS = ("content-encoding", "content-length", "transfer-encoding")
_CHUNK_BYTES = 1 << 20
_BLANK_IMAGE = Exchange(
    "", 200, headers={"content-type": "image/svg+xml"}, body=b'<svg xmlns="http://www.w3.org/2000/svg"/>'
)

Event = Mapping[str, Any]


class Undrawn(Exception):
    """Ends an attempt whose reply is the whole answer: an error status, data or a file."""

    def __init__(self, reply: Exchange) -> None:
        self.reply = reply


@dataclass(slots=True)
class Passage:
    """One attempt's way through the gate."""

    request: Request
    deadline: Deadline
    open: bool = False  # Until the first hop is admitted, only the last page could be asking.
    first: bool = False  # The next hop is the one that the tab asked for.
    hops: int = 0
    url: str = ""
    reply: Exchange | None = None  # That of the document on screen.
    replies: list[Exchange] = field(default_factory=list)
    arrived: bool = False
    held: bool = False  # The page may not leave.
    turned_back: list[str] = field(default_factory=list)  # Where it tried to go meanwhile.
    any_status: bool = False

    async def admit(self, url: str, network: Network | None) -> None:
        with self.deadline.paused():
            await self.request.admit(url)
        if network:
            await network.guard.check(url)


class Gate:
    def __init__(self, session: CDPSession, frame_id: str, network: Network, replay: Replay | None) -> None:
        self.passage: Passage | None = None
        self._session = session
        self._frame_id = frame_id
        self._network = network
        self._replay = replay
        self._blocked = {kind.capitalize() for kind in network.rules.browser.block}
        self._remote = bool(network.rules.browser.endpoint) and not replay
        self._handling: set[asyncio.Task[None]] = set()

    async def install(self) -> None:
        if self._replay or self._network.has_headers or (self._remote and self._network.guard.active):
            patterns = [{"urlPattern": "*"}]
        else:
            # A browser of our own never asks for images.
            kinds = {"Document", *self._blocked} - (set() if self._remote else {"Image"})
            patterns = [{"resourceType": kind} for kind in sorted(kinds)]
        self._session.on("Fetch.requestPaused", self._paused)
        await self._session.send("Fetch.enable", {"patterns": patterns})

    def shut(self) -> None:
        self.passage = None

    def close(self) -> None:
        for task in self._handling:
            task.cancel()

    def _paused(self, event: Event) -> None:
        task = asyncio.create_task(self._handle(event, self.passage))
        self._handling.add(task)
        task.add_done_callback(self._handling.discard)

    async def _handle(self, event: Event, passage: Passage | None) -> None:
        # The browser's errors mean that the request or the tab is gone, which the attempt learns for itself.
        with suppress(Error):
            if event["resourceType"] != "Document" or event["frameId"] != self._frame_id:
                await self._subresource(event)
            elif passage is None or not passage.open or passage.held:
                if passage and passage.held:
                    passage.turned_back.append(_url_of(event))
                await self._stay(event)
            else:
                try:
                    if "responseStatusCode" in event or "responseErrorReason" in event:
                        await self._answered(event, passage)
                    else:
                        await self._hop(event, passage)
                except Error:
                    raise
                except Exception as cause:
                    passage.open = False
                    passage.deadline.end(cause)
                    await self._fail(event, "Aborted")

    async def _subresource(self, event: Event) -> None:
        if event["resourceType"] in self._blocked:
            is_image = event["resourceType"] == "Image"
            return await (self._fulfil(event, _BLANK_IMAGE) if is_image else self._fail(event, "BlockedByClient"))
        if self._replay:
            reply = _preflight(event) or self._recorded(event, self._replay)
            return await (self._fulfil(event, reply) if reply else self._fail(event, "InternetDisconnected"))
        if self._remote and event["request"]["url"].startswith("http"):
            try:
                await self._network.guard.check(event["request"]["url"])
            except Refused:
                return await self._fail(event, "BlockedByClient")
        return await self._continue(event, {})

    async def _hop(self, event: Event, passage: Passage) -> None:
        request, first = passage.request, passage.first
        passage.url = _url_of(event)
        passage.first = False
        if not passage.url.startswith(("http://", "https://")):
            raise Refused("not http(s)", passage.url)
        if not first:
            passage.hops += 1
            if passage.hops > self._network.rules.redirects:
                raise faults.too_many_redirects(self._network.rules.redirects)
            await passage.admit(passage.url, None if self._replay else self._network)
        if self._replay:
            if (reply := self._recorded(event, self._replay)) is None:
                await self._fail(event, "InternetDisconnected")
            elif self._judge(replace(reply, url=passage.url), passage):
                await self._fulfil(event, reply)
            else:
                await self._turn_away(event, reply, passage)
            return
        headers, changes = dict(request.headers) if first else {}, {}
        if first and request.method != "GET":
            changes = {"method": request.method, "postData": b64encode((request.body or "").encode()).decode()}
            headers = {"Content-Type": "application/json"} | headers
        await self._continue(event, headers, interceptResponse=True, **changes)

    async def _answered(self, event: Event, passage: Passage) -> None:
        if reason := event.get("responseErrorReason"):
            if passage.arrived and reason != "Aborted":
                fault = (
                    faults.host_unreachable(passage.url, reason) if reason in _UNREACHABLE else faults.cut_off(reason)
                )
                raise self._network.explain(passage.url) or fault
        else:
            headers = _header_map(event.get("responseHeaders", ()))
            reply = Exchange(
                passage.url, event["responseStatusCode"], event["request"]["method"], "document", b"", headers
            )
            if not self._judge(reply, passage):
                return await self._turn_away(event, reply, passage)
            if _declared_size(reply) > MAX_REPLY_BYTES:
                raise faults.too_large()
        await self._session.send("Fetch.continueRequest", {"requestId": event["requestId"]})
        return None

    def _judge(self, reply: Exchange, passage: Passage) -> bool:
        """Whether the browser may go on with this reply."""
        passage.replies.append(reply)
        if reply.status in _REDIRECTS and "location" in reply.headers:
            return True
        if _is_download(reply) or _media_type(reply) not in _DRAWN_TYPES:
            return False
        # An error page is not run, or its scripts could redirect and hide the status.
        if reply.status >= 300 and not passage.any_status:
            rules = (passage.request.rule, *self._network.rules.rules_for(reply.url))
            if not any(rule and reply.status in rule.statuses for rule in rules):
                return False
        passage.reply, passage.arrived = reply, True
        return True

    async def _turn_away(self, event: Event, reply: Exchange, passage: Passage) -> None:
        if passage.arrived and _is_download(reply):
            return await self._stay(event)
        reader = passage.request.reader
        readable = reply.status not in _NO_CONTENT and (reader is None or reader.can_read(_media_type(reply)))
        body = b"" if not readable else reply.body if self._replay else await self._body(event, reply)
        raise Undrawn(replace(reply, url=passage.url, body=body))

    async def _body(self, event: Event, reply: Exchange) -> bytes:
        if _declared_size(reply) > MAX_REPLY_BYTES:
            raise faults.too_large()
        body = bytearray()
        try:
            taken = await self._session.send("Fetch.takeResponseBodyAsStream", {"requestId": event["requestId"]})
            while len(body) <= MAX_REPLY_BYTES:
                chunk = await self._session.send("IO.read", {"handle": taken["stream"], "size": _CHUNK_BYTES})
                body += b64decode(chunk["data"]) if chunk.get("base64Encoded") else chunk["data"].encode()
                if chunk["eof"]:
                    break
            await self._session.send("IO.close", {"handle": taken["stream"]})
        except Error as error:
            raise faults.cut_off("the connection broke") from error
        if len(body) > MAX_REPLY_BYTES:
            raise faults.too_large()
        if len(body) < _declared_size(reply) and "content-encoding" not in reply.headers:
            raise faults.cut_off("the reply ended early")
        return bytes(body)

    def _recorded(self, event: Event, replay: Replay) -> Exchange | None:
        sent = event["request"]
        body = b"".join(b64decode(entry.get("bytes", "")) for entry in sent.get("postDataEntries", ()))
        reply = replay.answer(sent["method"], sent["url"], body)
        return reply if reply and reply.status else None

    async def _continue(self, event: Event, headers: Mapping[str, str], **changes: Any) -> None:
        url = event["request"]["url"]
        # Chromium drops headers that are set here when it follows a redirect, and asks again.
        if added := {**(self._network.headers_for(url) if url.startswith("http") else {}), **headers}:
            merged = {name.lower(): (name, value) for name, value in (event["request"]["headers"] | added).items()}
            changes["headers"] = _header_list(merged.values())
        await self._session.send("Fetch.continueRequest", {"requestId": event["requestId"], **changes})

    async def _fulfil(self, event: Event, reply: Exchange) -> None:
        headers = [(name, value) for name, value in reply.headers.items() if name not in _TRANSFER_HEADERS]
        await self._session.send(
            "Fetch.fulfillRequest",
            {
                "requestId": event["requestId"],
                "responseCode": reply.status,
                "responsePhrase": "-",
                "responseHeaders": _header_list(headers),
                "body": b64encode(reply.body).decode(),
            },
        )

    async def _stay(self, event: Event) -> None:
        await self._fail(event, "Aborted")
        await self._session.send("Runtime.evaluate", {"expression": f"{API}.stay()"})

    async def _fail(self, event: Event, reason: str) -> None:
        await self._session.send("Fetch.failRequest", {"requestId": event["requestId"], "errorReason": reason})


def _url_of(event: Event) -> str:
    return split_credentials(event["request"]["url"] + event["request"].get("urlFragment", ""))[0]


def _preflight(event: Event) -> Exchange | None:
    """Recordings hold no CORS preflights."""
    sent = {name.lower(): value for name, value in event["request"]["headers"].items()}
    if "access-control-request-method" not in sent:
        return None
    allowed = {
        "access-control-allow-origin": sent.get("origin", "*"),
        "access-control-allow-methods": sent["access-control-request-method"],
        "access-control-allow-headers": sent.get("access-control-request-headers", "*"),
        "access-control-allow-credentials": "true",
    }
    return Exchange("", 204, headers=allowed)


def _header_map(entries: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Without cookies, since pages get stored."""
    return {entry["name"].lower(): entry["value"] for entry in entries if entry["name"].lower() != "set-cookie"}


def _header_list(headers: Iterable[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"name": name, "value": line} for name, value in headers for line in value.split("\n")]


def _media_type(reply: Exchange) -> str:
    return reply.headers.get("content-type", "").partition(";")[0].strip().lower()


def _is_download(reply: Exchange) -> bool:
    attached = reply.headers.get("content-disposition", "").lstrip().lower().startswith("attachment")
    return (
        attached or reply.status in _NO_CONTENT or _media_type(reply) in ("application/octet-stream", "application/zip")
    )


def _declared_size(reply: Exchange) -> int:
    length = reply.headers.get("content-length", "")
    return int(length) if length.isdecimal() else 0

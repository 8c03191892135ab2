"""The network's HTTP endpoint: the metrics, the page, and what the page asks for."""

import asyncio
import os
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic_core import to_json

from routerd.errors import InputError, RunError
from routerd.watch.access_control import LOOPBACK, AccessControl
from routerd.watch.documents import Document, fault_document
from routerd.watch.page_feed import PageFeed
from routerd.watch.prometheus.exporter import Exporter
from routerd.watch.routing_tables import RoutingTables
from routerd.watch.watched_network import WatchedNetwork

_UPDATE_PERIOD = 0.5
_REST_PER_WORK = 20  # a large network gets fewer updates, so that a page takes 5% of a core at most
_LAST_UPDATE_PATIENCE = 2.0
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port or 0))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(
            f"cannot listen on --port {port}: {cause}. Choose another, or leave it out."
        ) from None


class WebServer:
    def __init__(self, network: WatchedNetwork, access: AccessControl, out: Path | None) -> None:
        """`out` is where the run is saved."""
        self._network = network
        self._access = access
        self._out = out
        self._exporter = Exporter(network)
        self._routing_tables = RoutingTables(network)
        self._files = {file.name: file for file in (files("routerd.watch") / "page").iterdir()}
        self._ended = asyncio.Event()
        self._open_pages: set[asyncio.Event] = set()
        """Each is set when its page's stream has closed."""

    @asynccontextmanager
    async def serving(self, listener: socket.socket) -> AsyncIterator[None]:
        app = web.Application(middlewares=[self._access.check, _explaining])
        app.on_response_prepare.append(_add_headers)
        app.add_routes(
            [
                web.get("/", self._file),
                web.get("/page/{name}", self._file),
                web.get("/metrics", self._metrics),
                web.get("/api/updates", self._updates, allow_head=False),
                web.get("/api/routes", self._routes),
                web.get("/api/split", self._split),
                web.post("/api/fault", self._fault),
            ]
        )
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        try:
            yield
        finally:
            await runner.cleanup()

    async def finish(self) -> None:
        """After the run's end. Returns when open pages and scrapers have had the final figures, or their chance."""
        self._ended.set()
        pages = [_wait(closed, _LAST_UPDATE_PATIENCE) for closed in self._open_pages]
        await asyncio.gather(self._exporter.finish(), *pages)

    async def _file(self, request: web.Request) -> web.Response:
        name = request.match_info.get("name", "index.html")
        kind = _TYPES.get(name.rpartition(".")[2])
        if name not in self._files or not kind:
            raise web.HTTPNotFound
        return web.Response(body=self._files[name].read_bytes(), content_type=kind, charset="utf-8")

    async def _metrics(self, _: web.Request) -> web.Response:
        return web.Response(body=self._exporter.scrape(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _updates(self, request: web.Request) -> web.StreamResponse:
        """Server-sent events. The last one says that the network has ended."""
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        feed, closed = PageFeed(self._out), asyncio.Event()
        self._open_pages.add(closed)
        try:
            with suppress(ConnectionError):
                await stream.prepare(request)
                while True:
                    began = time.process_time()
                    snapshot = self._network.snapshot(with_result=False)
                    event = b"data: " + _json(feed.update(snapshot)) + b"\n\n"
                    rest = max(_UPDATE_PERIOD, _REST_PER_WORK * (time.process_time() - began))
                    await stream.write(event)
                    if snapshot.ended:
                        break
                    await _wait(self._ended, rest)
        finally:
            self._open_pages.remove(closed)
            closed.set()
        return stream

    async def _routes(self, request: web.Request) -> web.Response:
        return _answer(
            await self._routing_tables.of_router(request.query.get("router", ""), request.query.get("to"))
        )

    async def _split(self, request: web.Request) -> web.Response:
        return _answer(
            await self._routing_tables.split(request.query.get("to", ""), request.query.get("from"))
        )

    async def _fault(self, request: web.Request) -> web.Response:
        event = None
        with suppress(ValueError, LookupError, RecursionError):
            event = await request.json()
        if not isinstance(event, dict):
            raise InputError('send one event as JSON, like {"link": ["a", "b"], "state": "down"}.')
        return _answer(fault_document(await self._network.inject(event)))


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)


def _json(document: Document) -> bytes:
    return to_json(document, inf_nan_mode="null")  # a learner's estimate may be infinite


def _answer(document: Document) -> web.Response:
    return web.Response(body=_json(document), content_type="application/json")


@web.middleware
async def _explaining(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except InputError as error:
        raise web.HTTPBadRequest(text=str(error)) from None
    except RunError as error:
        raise web.HTTPServiceUnavailable(text=str(error)) from None


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)

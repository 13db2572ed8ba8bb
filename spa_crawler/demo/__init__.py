"""The sample app: a small client-rendered shop, with a corner for each recipe. It is served on loopback only."""

import asyncio
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aiohttp import web

from spa_crawler.demo.site import build_site
from spa_crawler.errors import UsageError

HOST = "127.0.0.1"
PORT = 8471  # The rule sets in configs/ start here.


def shop_rules() -> Path:
    """configs/shop.yaml, which a wheel carries inside this package."""
    here = Path(__file__).parent
    packaged = here / "shop.yaml"
    return packaged if packaged.exists() else here.parents[1] / "configs" / "shop.yaml"


@contextmanager
def serving(port: int = 0) -> Iterator[str]:
    """Serve the app from a thread and give its origin. Port 0 takes any free one."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="sample app", daemon=True)
    thread.start()
    runner = web.AppRunner(build_site(), access_log=None, shutdown_timeout=0.2)
    try:
        asyncio.run_coroutine_threadsafe(_listen(runner, port), loop).result()
        yield f"http://{HOST}:{runner.addresses[0][1]}"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


async def _listen(runner: web.AppRunner, port: int) -> None:
    await runner.setup()
    try:
        await web.TCPSite(runner, HOST, port).start()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise UsageError(f"cannot serve the sample app on port {port}: {cause}. Pick another with --port.") from None

"""The script that watches a page from inside, and the figures that it shares with Python."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from spa_crawler.fetchers.browser import trackers

API = 'window[Symbol.for("spa-crawler.page")]'
CUT_OFF = 10.0  # Seconds after which a request is taken never to answer; also the longest timer that is ever run.
IMAGE_ROUNDS = 100  # Blocked images in a row, each added once the last was said to have loaded.
_SHORT_TIMER = 2.0  # Timers up to this long are always run.
_TOAST = 0.25  # The page is read before a timer this long is run, in case the timer takes something away.
_LOOK_AHEAD = 3.0
_PARTS = ("work", "clock", "calls", "frames", "tasks", "images", "moves", "settle")


def page_script(state: Mapping[str, Any] | None, now: float | None, popups: bool, blocks_images: bool) -> str:
    """`state` is a storage state, whose sessionStorage every page starts with; `now` sets the page's clock."""
    origins = state.get("origins", ()) if state else ()
    settings = {
        "cutOffMs": CUT_OFF * 1000,
        "shortMs": _SHORT_TIMER * 1000,
        "toastMs": _TOAST * 1000,
        "lookMs": _LOOK_AHEAD * 1000,
        "trackerHost": trackers.HOST,
        "trackerPath": trackers.PATH,
        "session": {origin["origin"]: origin.get("sessionStorage", []) for origin in origins},
        "now": now and round(now * 1000),
        "popups": popups,
        "blocksImages": blocks_images,
        "imageRounds": IMAGE_ROUNDS,
    }
    return f"((settings) => {{\n{_source()}\n}})({json.dumps(settings)});"


@cache
def _source() -> str:
    return "\n".join((files(__package__) / "page" / f"{part}.js").read_text("utf-8") for part in _PARTS)

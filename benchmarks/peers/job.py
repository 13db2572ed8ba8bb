"""What every peer is asked to do. Runs in the peer's own environment, so it imports nothing of ours."""

import argparse
import json
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from parsel import Selector

_parser = argparse.ArgumentParser()
_parser.add_argument("url")
_parser.add_argument("output", type=Path)
_parser.add_argument("--concurrency", type=int, required=True)
_parser.add_argument("--browser", help="Chromium's path; plain HTTP without it")
options = _parser.parse_args()

READY = ".listing, .reviews"  # What each kind of page draws last.
BROWSER_FLAGS = ["--blink-settings=imagesEnabled=false", "--disable-gpu"]
LAUNCH_OPTIONS = {"executable_path": options.browser, "args": BROWSER_FLAGS, "chromium_sandbox": False}
_records = []
_seen = {urlsplit(options.url).path}


def read(url: str, page: Selector) -> None:
    if "/product/" in url:
        _records.append(
            {
                "name": page.css("h1::text").get(),
                "price": float(page.css(".price::text").get().lstrip("$").replace(",", "")),
                "tags": [tag.xpath("normalize-space()").get() for tag in page.css(".keyword")],
                "reviews": page.css(".review::text").getall(),
            }
        )


def unseen_links(page: Selector) -> list[str]:
    """Dropping repeats here spares each peer its own filter, which builds a request for every link first."""
    paths = [path for path in dict.fromkeys(page.root.xpath("//a/@href", smart_strings=False)) if path not in _seen]
    _seen.update(paths)
    return [urljoin(options.url, path) for path in paths]


def save() -> None:
    options.output.write_text("".join(json.dumps(record) + "\n" for record in _records))

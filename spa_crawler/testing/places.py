"""Where fixtures are, and what they are called."""

import re
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote

from spa_crawler import urls
from spa_crawler.model import Link
from spa_crawler.testing import MANIFEST, har
from spa_crawler.testing.files import FixtureError, NewerFormat
from spa_crawler.testing.fixture import EXPECTED, Fixture

_DEFAULT = "fixtures"
_LONGEST_NAME = 60
_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)\d")  # Windows has no folders of these names.


def root_for(config: Path, given: Path | None = None) -> Path:
    """fixtures/ here, unless the rule set already has its fixtures beside it or one folder up."""
    if given is not None:
        return given
    candidates = [Path(_DEFAULT), config.parent / _DEFAULT, config.absolute().parent.parent / _DEFAULT]
    return next((root for root in candidates if (root / config.stem).is_dir()), candidates[0])


def cases_in(folder: Path) -> list[Path]:
    """A folder that has lost some of its files is still a case, so that it fails and is not passed over."""
    cases = sorted(path for path in folder.iterdir() if not path.name.startswith(".")) if folder.is_dir() else []
    return [case for case in cases if any((case / name).exists() for name in (MANIFEST, EXPECTED, har.NAME))]


def case_for(folder: Path, link: Link, is_failure: bool = False) -> Path:
    """The folder that holds this page already, or a free one that is named after it."""
    address = _address(link)
    parts = urls.split(urls.without_anchor(link.url))
    words = re.findall(r"[a-z0-9]+", unquote(f"{parts.path} {parts.query} {parts.fragment}").lower())
    name = "-".join(words)[:_LONGEST_NAME].rstrip("-") or "index"
    case = folder / f"{name}-{sha256(repr(address).encode()).hexdigest()[:8]}"
    if not case.exists() and not _RESERVED.fullmatch(name):
        there = _saved_in(folder / name)
        case = folder / name if there is None or _address(there.origin.link) == address else case
    there = _saved_in(case)
    # A crawl's failure never takes the place of a page that was recorded on purpose.
    return case.with_name(f"{case.name}.failed") if is_failure and there and not there.origin.failure else case


def _saved_in(case: Path) -> Fixture | None:
    try:
        return Fixture(case)
    except NewerFormat:
        raise
    except FixtureError:
        return None


def _address(link: Link) -> tuple[str, str, str | None]:
    return urls.identity(link.url), link.method, link.body

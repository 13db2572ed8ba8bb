"""What every target is, and what it is told about the crawl."""

import logging
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Protocol, runtime_checkable
from urllib.parse import unquote

from spa_crawler.dataset import Dataset
from spa_crawler.errors import OutputError
from spa_crawler.export.ownership import OWNER, kin, owner_of
from spa_crawler.text import printable, redact

if TYPE_CHECKING:
    from spa_crawler.rules import RuleSet

CONNECT_SECONDS = 10

_OPTIONS = re.compile(r"\?.*", re.DOTALL)
_USER = re.compile(r"(?<=://)(.*)@", re.DOTALL)
_SECRET_OPTION = re.compile(r"[?&][^=&]*(?:password|secret|token|properties)[^=&]*=([^&]*)", re.IGNORECASE)


@runtime_checkable
class Sink(Protocol):
    def write(self, dataset: Dataset) -> None:
        """Take all the records of a crawl. It may block."""


@dataclass(frozen=True)
class Plan:
    rules: "RuleSet"
    extra_columns: tuple[str, ...] = ()
    open_columns: bool = False


class Target(ABC):
    needs_pages: ClassVar[bool] = False
    faults: ClassVar[tuple[type[Exception], ...]] = ()  # What its library raises when the output is at fault.

    def __init__(self, address: str, plan: Plan) -> None:
        self.address, self.plan = address, plan
        self.name = without_password(address)
        self.owner = owner_of(plan.rules)  # Whose rows it may change, in a place that others write to as well.

    def check(self) -> None:
        with self._explaining():
            self._check()

    def write(self, dataset: Dataset) -> None:
        with self._explaining():
            self._write(dataset)

    def point_out_kin(self, table: str, owners: Iterable[object]) -> None:
        """Without the state, a rule set that was edited cannot be told from another of the same name."""
        for other in sorted({name for name in map(str, owners) if kin(name) == kin(self.owner)} - {self.owner}):
            self._warn(
                f'"{table}" also has rows whose {OWNER} is {other}. If this rule set wrote them before its start, '
                "scope or match was changed, they are stale: delete them."
            )

    @abstractmethod
    def _check(self) -> None: ...

    @abstractmethod
    def _write(self, dataset: Dataset) -> None: ...

    def _error(self, problem: str) -> OutputError:
        return OutputError(printable(f"{self.name}: {problem}"))

    def _warn(self, text: str) -> None:
        logging.getLogger("spa_crawler").warning("%s", printable(f"{self.name}: {text}"))

    def _describe(self, fault: Exception) -> str:
        return " ".join(str(fault).split())

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        expected: tuple[type[Exception], ...] = (OSError, *self.faults)
        try:
            yield
        except BrokenPipeError:
            raise  # The reader has had enough, as `head` does. That is for the command line to handle.
        except expected as fault:
            # Not chained, since the library's own message may quote the password.
            cause = redact(self._describe(fault), _passwords(self.address))
            raise self._error(f"cannot write this output: {cause}") from None


def without_password(address: str) -> str:
    if "://" not in address:
        return address
    return _OPTIONS.sub("", _USER.sub("", _SECRET_OPTION.sub("?", address)))


def _passwords(address: str) -> set[str]:
    typed = _SECRET_OPTION.findall(address)
    if user := _USER.search(address):
        password = user[1].partition(":")[2]
        # A client takes a password with a bare "@" or "/" apart, and quotes the pieces as host or port.
        typed += [password, *re.split(r"[@/:?#,]", password)]
    return {*typed, *map(unquote, typed)}

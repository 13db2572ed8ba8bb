"""Every error that is meant for a user, and the faults that stay within one page."""

from enum import Enum


class CrawlerError(Exception):
    """Ends a command with a message and no traceback. It says where, what, and what to do."""

    exit_code = 1


class UsageError(CrawlerError):
    exit_code = 2


class RuleSetError(UsageError):
    pass


class StateError(CrawlerError):
    pass


class OutputError(CrawlerError):
    pass


class PluginError(CrawlerError):
    """A hook raised. Its own exception is the cause."""


class BrowserError(CrawlerError):
    """No browser could be found, started or reached."""


class Fault(Enum):
    """What a failed attempt says about the next one."""

    PASSING = "passing"  # Worth a retry.
    LASTING = "lasting"  # The same would happen again.
    UNREACHABLE = "unreachable"  # No connection to the host or proxy; its other URLs will fare alike.
    CRASH = "crash"  # The renderer, browser or driver died, perhaps through no fault of this page.


class FetchError(Exception):
    """One attempt failed. `reason` is a few words that group like failures; `detail` is about this one."""

    def __init__(self, reason: str, detail: str = "", fault: Fault = Fault.PASSING) -> None:
        super().__init__(reason, detail, fault)
        self.reason, self.detail, self.fault = reason, detail, fault

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}" if self.detail else self.reason


class Refused(Exception):
    """`url` must not be requested, so the attempt is skipped rather than failed."""

    def __init__(self, reason: str, url: str) -> None:
        super().__init__(reason, url)
        self.reason, self.url = reason, url

    def __str__(self) -> str:
        return f"{self.reason}: {self.url}"

"""Finding a Chromium, and the flags to start it with. Nothing here imports Playwright unless it must."""

import os
import shutil
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path

_HEADLESS_ONLY = ("chromium-headless-shell", "chrome-headless-shell")
_WITH_WINDOWS = (
    "chromium",
    "chromium-browser",
    "google-chrome-stable",
    "google-chrome",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
_ASK_PLAYWRIGHT = (
    "from playwright.sync_api import sync_playwright\n"
    "with sync_playwright() as playwright: print(playwright.chromium.executable_path)"
)

# Chromium heeds only the last of a repeated flag, so these lists take in what matters of Playwright's own.
_DISABLED_FEATURES = (
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "DestroyProfileOnBrowserClose",
    "HttpsUpgrades",
    "HttpsFirstBalancedModeAutoEnable",
    "MediaRouter",
    "PaintHolding",
    "ThirdPartyStoragePartitioning",
    "OptimizationHints",
    "NetworkTimeServiceQuerying",
    "AimEnabled",
    "PreconnectToSearch",
    "Translate",
    # A tab keeps its frame, and its frames keep to its process, where one CDP session sees all their requests.
    "RenderDocument",
    "BackForwardCache",
    "IsolateSandboxedIframes",
    "SpareRendererForSitePerProcess",
    # A script that has arrived is then run in the next task, and is not left compiling where readiness cannot see.
    "ScriptStreaming",
    "Prerender2",
)
_V8_FLAGS = (
    # Optimised code dies with its document, so it pays only for what is far hotter than usual.
    "--invocation-count-for-maglev=10000",
    "--invocation-count-for-turbofan=50000",
    "--max-semi-space-size=4",
    # The documents that a tab has left are then collected sooner.
    "--initial-old-space-size=16",
)
# Less work for the same page, where nobody looks at it.
_UNSEEN = (
    "--disable-gpu",
    "--enable-features=NetworkServiceInProcess2,CDPScreenshotNewSurface",
    f"--js-flags={' '.join(_V8_FLAGS)}",
)
_BLINK_SETTINGS = "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4"


def find_browser(executable: str | Path | None = None, headed: bool = False) -> str | None:
    """The given executable, else one that is installed, else Playwright's download."""
    if executable:
        return shutil.which(Path(executable).expanduser()) or shutil.which(str(executable))
    return installed_browser(headed) or _downloaded_browser()


def installed_browser(headed: bool) -> str | None:
    names = _WITH_WINDOWS if headed else _HEADLESS_ONLY + _WITH_WINDOWS
    return next(filter(None, map(shutil.which, names)), None)


def may_sandbox() -> bool:
    """Chromium refuses to start its sandbox as root."""
    return not hasattr(os, "geteuid") or os.geteuid() != 0


def flags(block: Collection[str], headed: bool, offline: bool) -> list[str]:
    # Unlike a failed request, this raises no `error` event, on which pages swap an image's address for a stand-in.
    images = ",imagesEnabled=false" if "image" in block else ""
    chosen = [
        f"--disable-features={','.join(_DISABLED_FEATURES)}",
        f"--blink-settings={_BLINK_SETTINGS}{images}",
        "--disable-site-isolation-trials",
        "--disable-smooth-scrolling",
        # UDP would pass by the proxy, and with it the address guard.
        "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--disable-quic",
    ]
    if offline:
        chosen.append("--host-resolver-rules=MAP * ~NOTFOUND")
    if not headed:
        chosen += _UNSEEN
    return chosen


def _downloaded_browser() -> str | None:
    # In a process of its own, since Playwright's blocking API cannot be used where an event loop runs.
    path = subprocess.run([sys.executable, "-c", _ASK_PLAYWRIGHT], capture_output=True, text=True, check=False).stdout
    return shutil.which(path.strip())

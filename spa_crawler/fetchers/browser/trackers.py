"""Telling analytics and ads from the calls that a page's content depends on."""

import re

from spa_crawler.urls import split

_SERVICES = (
    "2mdn adnxs adsafeprotected adsrvr adsymptotic amazon-adsystem amplitude bugsnag casalemedia chartbeat clarity "
    "cloudflareinsights crazyegg criteo demdex doubleclick doubleverify fullstory google-analytics googleadservices "
    "googlesyndication googletagmanager googletagservices heapanalytics hotjar hs-analytics logrocket mixpanel moatads "
    "mouseflow newrelic nr-data omtrdc openx outbrain plausible posthog pubmatic quantserve rubiconproject "
    "scorecardresearch segment sentry sentry-cdn taboola"
)
_HOSTS = r"connect\.facebook\.net|bat\.bing\.com|mc\.yandex\.ru|px\.ads\.linkedin\.com|analytics\.(google|tiktok)\.com"

# These two are also compiled by the page's script.
HOST = rf"(^|\.)(({'|'.join(_SERVICES.split())})\.[a-z]+|{_HOSTS})$"
PATH = r"^/ads?(/|\.|$)|/(analytics|collect|beacon|telemetry|pixel|rum|adserver|gtag|gtm|matomo|piwik)(/|\.|$)"

# Words that name data when it is read, and telemetry when it is written.
_WRITTEN_PATH = re.compile(r"/(track|tracking|metrics?|logs?|ping|events?|stats|vitals|impressions?)/?$")
_HOST, _PATH = re.compile(HOST), re.compile(PATH)


def is_tracker_host(url: str, page_url: str) -> bool:
    """A service's own site is no tracker to itself."""
    return bool(_HOST.search(split(url).hostname)) and not _HOST.search(split(page_url).hostname)


def is_tracking(method: str, url: str, page_url: str) -> bool:
    path = split(url).path
    return bool(
        is_tracker_host(url, page_url) or _PATH.search(path) or (method != "GET" and _WRITTEN_PATH.search(path))
    )

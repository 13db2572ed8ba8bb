"""The stated limits. Each is set above what real sites bring; docs/limits.md lists them."""

MAX_REPLY_BYTES = 50_000_000  # After decompression. Sitemaps and downloaded files too.
MAX_ROBOTS_BYTES = 512_000  # RFC 9309 asks for at least 500 KiB; the rest is not read.
MAX_URL_LENGTH = 8_192
MAX_DOM_NODES = 1_000_000
MAX_DOM_DEPTH = 1_000
MAX_REGEX_SECONDS = 1.0
MAX_HEADER_BYTES = 262_144  # One header of a reply, as in Chromium.
MAX_CONNECT_SECONDS = 15.0
MAX_JSON_DEPTH = 100  # Of a value in a record.
MAX_RULE_SET_BYTES = 2_000_000
MAX_RULE_SET_VALUES = 100_000  # With every alias written out.
MAX_RULE_SET_DEPTH = 40  # Also for brackets within a selector.
MAX_TEMPLATE_URLS = 10_000_000
MAX_ROWS = 100_000  # Gathered from one page during its steps.
MAX_ROW_BYTES = 500_000_000  # The markup of those rows together.
MAX_SCROLL_TRIPS = 1_000  # Batches that `scroll: end` loads; `times` replaces it.
MAX_SCROLL_MOVES = 50_000  # Screens in one scroll step.
MAX_CLICKS = 10_000  # By one `click` with `all`, or one `follow: {click}`.
MAX_PATH_SEGMENTS = 40
MAX_SEGMENT_REPEATS = 5
MAX_BARREN_HOPS = 100  # Links in a row that lead to nothing new.
MAX_SAVED_FAILURES = 100  # Pages that one run of `crawl --save-failures` keeps.
MAX_SAVED_LIKE_FAILURES = 10  # Of those, with one rule and one cause.

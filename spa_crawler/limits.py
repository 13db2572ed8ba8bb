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

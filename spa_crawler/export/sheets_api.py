"""One Google spreadsheet, through calls that wait out the API's quotas."""

import random
import time
from collections.abc import Callable
from typing import Any

from google.auth.credentials import Credentials
from gspread.exceptions import APIError
from gspread.http_client import HTTPClient

PAUSES = (1, 2, 4, 8, 16, 32, 64)  # Seconds. Quotas are refilled every minute.
_CALL_SECONDS = (10, 180)  # To connect, and the longest that the API works on a request.
_TOO_MANY_REQUESTS = 429


class Spreadsheet:
    def __init__(self, key: str, credentials: Credentials) -> None:
        self._key = key
        self._client = HTTPClient(credentials)
        self._client.set_timeout(_CALL_SECONDS)

    def describe(self) -> Any:
        fields = "properties.title,sheets(properties,developerMetadata)"
        return _patiently(lambda: self._client.fetch_sheet_metadata(self._key, {"fields": fields}))

    def read(self, ranges: list[str], by: str) -> list[list[Any]]:
        """The cells of ranges that are each one of "ROWS" or "COLUMNS", up to the last that is filled."""
        options = {"majorDimension": by, "valueRenderOption": "UNFORMATTED_VALUE"}
        reply = _patiently(lambda: self._client.values_batch_get(self._key, ranges, dict(options)))
        return [found.get("values", [[]])[0] for found in reply["valueRanges"]]

    def write(self, blocks: dict[str, list[list[Any]]]) -> None:
        """Put rows of cells at each range. RAW keeps text from being parsed, and None leaves a cell as it is."""
        body = {"valueInputOption": "RAW", "data": [{"range": at, "values": rows} for at, rows in blocks.items()]}
        _patiently(lambda: self._client.values_batch_update(self._key, body))

    def change(self, *requests: dict[str, Any]) -> None:
        """Make all of these changes or none."""
        # A server error leaves it open whether they were made, and deleting rows twice would delete others.
        _patiently(lambda: self._client.batch_update(self._key, {"requests": requests}), repeatable=False)

    def close(self) -> None:
        self._client.session.close()


def _patiently(call: Callable[[], Any], repeatable: bool = True) -> Any:
    for pause in PAUSES:
        try:
            return call()
        except APIError as error:
            status = error.response.status_code
            if status != _TOO_MANY_REQUESTS and not (repeatable and status >= 500):
                raise
        time.sleep(pause * random.uniform(1, 1.25))
    return call()

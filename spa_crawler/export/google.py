"""The address and the credentials of a target at Google."""

import json
import os
from pathlib import Path
from urllib.parse import parse_qs

from google.oauth2.service_account import Credentials

from spa_crawler.errors import UsageError
from spa_crawler.export.target import Target

_VARIABLE = "GOOGLE_APPLICATION_CREDENTIALS"


def place(target: Target) -> list[str]:
    """The segments between the scheme and the options."""
    return target.address.partition("://")[2].partition("?")[0].rstrip("/").split("/")


def credentials(target: Target, scope: str) -> Credentials:
    """From a key file only: Google's own search for credentials would go on to ask a metadata server."""
    options = parse_qs(target.address.partition("?")[2].replace("+", "%2B"))
    path = options.get("credentials", [os.environ.get(_VARIABLE)])[-1]
    if not path:
        raise UsageError(
            f"{target.name}: no credentials. Set {_VARIABLE} to a service account's key file, "
            "or add ?credentials=FILE to the output."
        )
    try:
        key = json.loads(Path(path).expanduser().read_bytes())
        found: Credentials = Credentials.from_service_account_info(key, scopes=[scope])  # type: ignore[no-untyped-call]
    except OSError as error:
        raise UsageError(f"{target.name}: cannot read the key file: {error.strerror}. Check its path.") from None
    except (ValueError, AttributeError):
        raise UsageError(
            f"{target.name}: {path} is not a service account's key. Download one as JSON from the Cloud console."
        ) from None
    return found

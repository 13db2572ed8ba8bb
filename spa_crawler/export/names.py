"""Names for tables and columns, in targets that do not take every name."""

import hashlib
from collections.abc import Callable, Iterable


def distinct(
    names: Iterable[str], fit: Callable[[str], str] = str, fold: Callable[[str], str] = str, taken: Iterable[str] = ()
) -> dict[str, str]:
    """What to call each name: what `fit` makes of it, numbered if `fold` cannot tell that from another's."""
    names = list(names)
    used = set(map(fold, taken))
    given = {}
    # A name that needs no change has the first claim to itself.
    for name in sorted(names, key=lambda name: fit(name) != name):
        found, number = fit(name), 1
        while fold(found) in used:
            number += 1
            found = fit(f"{name}_{number}")
        used.add(fold(found))
        given[name] = found
    return {name: given[name] for name in names}


def shortened(name: str, most_bytes: int) -> str:
    """Long names with the same beginning stay apart, whatever other names there are."""
    encoded = name.encode()
    if len(encoded) <= most_bytes:
        return name
    return f"{encoded[: most_bytes - 9].decode(errors='ignore')}_{digest(name)[:8]}"


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()

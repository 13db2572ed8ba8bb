"""The products behind every benchmark site, and so the records that a right crawl gives."""

import json
from collections.abc import Iterable
from hashlib import blake2b

PER_PAGE = 24
FIELDS = ("name", "price", "tags", "reviews")
_WORDS = ("oak", "linen", "crème", "steel", "größe", "woven", "slate", "陶器", "brass", "matte", "año", "R&D", "cork")


def _bytes(number: int, purpose: str) -> bytes:
    """Stable noise, far cheaper than seeding a generator: the server shares its cores with the crawler."""
    return blake2b(f"{purpose} {number}".encode()).digest()


def _phrase(noise: bytes) -> str:
    return " ".join([_WORDS[byte % len(_WORDS)] for byte in noise])


def tile(number: int) -> dict:
    name = f"{_phrase(_bytes(number, 'name')[:3])} no. {number}"
    return {"name": name, "href": f"/product/{number}", "photo": f"/photos/{number}.bmp"}


def product(number: int, size: int) -> dict:
    noise = _bytes(number, "product")
    return {
        **tile(number),
        "price": (int.from_bytes(noise[:3]) % 250_000 + 99) / 100,
        "tags": list(dict.fromkeys(_phrase(noise[4 : 4 + noise[3] % 5]).split())),
        "specs": [{"label": f"Detail {row}", "value": _phrase(noise[row * 4 : row * 4 + 3])} for row in range(1, 11)],
        "related": [tile(other) for other in dict.fromkeys((number + step) % size for step in (1, 7, 31, 59))],
        "reviews": f"/api/reviews/{number}",
    }


def reviews(number: int) -> list[dict]:
    noise = _bytes(number, "reviews")
    return [{"stars": noise[n] % 5 + 1, "text": _phrase(noise[n * 8 : n * 8 + 22])} for n in range(noise[-1] % 6)]


def listing(page: int, size: int) -> dict:
    last = -(-size // PER_PAGE)
    return {
        "products": [tile(number) for number in range((page - 1) * PER_PAGE, min(page * PER_PAGE, size))],
        "pages": [f"/catalogue/{near}" for near in range(max(1, page - 4), min(last, page + 4) + 1)],
        "last": last,
        "total": size,
    }


def truth(size: int) -> Iterable[dict]:
    for number in range(size):
        yield {**product(number, size), "reviews": [review["text"] for review in reviews(number)]}


def grade(records: Iterable[dict], size: int, fields: tuple[str, ...] = FIELDS) -> tuple[int, int]:
    """How many records are right, and how many are wrong or repeated."""

    def identity(record: dict) -> str:
        values = (record.get(field) for field in fields)
        return json.dumps([float(value) if isinstance(value, int) else value for value in values])

    found = [identity(record) for record in records]
    right = len(set(found).intersection(map(identity, truth(size))))
    return right, len(found) - right

"""What the sample shop sells."""

from itertools import product
from typing import TypedDict


class Product(TypedDict):
    id: int
    name: str
    colour: str
    price: float
    stock: int
    tags: list[str]
    description: str


_COLOURS = ["Blue", "Green", "Red", "Black", "Silver", "Ivory"]
_KINDS = {
    "kettle": (39.5, ["steel", "electric"], "Boils 1.7 litres and switches itself off."),
    "teapot": (24.0, ["stoneware"], "Holds four cups, with a strainer in the spout."),
    "mug": (8.25, ["stoneware", "dishwasher safe"], "Holds 350 ml and stacks."),
    "tray": (15.75, [], "Has a raised rim and a surface that grips."),
}

PRODUCTS = [
    Product(
        id=number,
        name=f"{colour} {kind}",
        colour=colour.lower(),
        price=price + _COLOURS.index(colour),
        stock=number * 7 % 11,
        tags=tags,
        description=description,
    )
    for number, (colour, (kind, (price, tags, description))) in enumerate(product(_COLOURS, _KINDS.items()), 1)
]
BY_ID = {str(item["id"]): item for item in PRODUCTS}

"""Throughput over time as inline SVG."""

from collections.abc import Sequence
from math import ceil
from xml.etree.ElementTree import Element

from spa_crawler.report.markup import tag
from spa_crawler.report.wording import duration

_MOST_BARS = 120
_WIDTH, _HEIGHT = 900, 140
_LEFT, _TOP, _BOTTOM = 50, 10, 22  # Room for the labels.


def rates(throughput: Sequence[tuple[int, int]]) -> tuple[int, list[float]]:
    """The seconds in one bar, and the pages a second of each bar."""
    first, last = min(throughput)[0], max(throughput)[0]
    span = last - first + 1
    step = ceil(span / _MOST_BARS)
    pages = [0] * ceil(span / step)
    for second, number in throughput:
        pages[(second - first) // step] += number
    return step, [number / min(step, span - index * step) for index, number in enumerate(pages)]


def chart(throughput: Sequence[tuple[int, int]]) -> Element:
    step, bars = rates(throughput)
    peak, width, floor = max(bars) or 1, _WIDTH / len(bars), _TOP + _HEIGHT
    picture = tag(
        "svg",
        tag("line", x1=_LEFT, x2=_LEFT + _WIDTH, y1=_TOP, y2=_TOP),
        tag("line", x1=_LEFT, x2=_LEFT + _WIDTH, y1=floor, y2=floor),
        tag("text", _rate(peak), x=_LEFT - 6, y=_TOP + 4, text_anchor="end"),
        tag("text", "0", x=_LEFT - 6, y=floor + 4, text_anchor="end"),
        tag("text", "first page", x=_LEFT, y=floor + 17),
        tag("text", f"{duration(step * len(bars))} later", x=_LEFT + _WIDTH, y=floor + 17, text_anchor="end"),
        viewBox=f"0 0 {_LEFT + _WIDTH} {floor + _BOTTOM}",
        role="img",
        aria_label="Pages a second over time",
    )
    for index, rate in enumerate(bars):
        height = _HEIGHT * rate / peak
        box = {"x": _LEFT + index * width, "y": floor - height, "width": width * 0.9, "height": height}
        hint = tag("title", f"At {duration(index * step)}: {_rate(rate)} a second")
        picture.append(tag("rect", hint, **{name: f"{value:.1f}" for name, value in box.items()}))
    return picture


def _rate(rate: float) -> str:
    return f"{rate:,.0f}" if rate >= 10 else f"{rate:.2g}"

"""A bar chart, as SVG, of how many times better than a peer each row is."""

import math
from xml.sax.saxutils import escape

from table import Row

LABELS, BARS, MARGIN, LINE = 400, 380, 70, 34
TICKS = (1, 2, 5, 10, 20, 50, 100)
LEAST, MOST = 0.5, 200


def svg(rows: list[Row]) -> str:
    ratios = [(row, row.times_better) for row in rows if row.times_better]
    top, bottom = 2 * LINE, LINE * (len(ratios) + 2)
    parts = [_text(12, 26, "Times faster, or smaller, than the peer", 'font-weight="bold"')]
    for tick in TICKS:
        parts.append(f'<path d="M{_x(tick)} {top - 8}V{bottom}" stroke="#ddd"/>')
        parts.append(_text(_x(tick), top - 14, f"{tick}x", 'text-anchor="middle" fill="#666"'))
    for number, (row, ratio) in enumerate(ratios):
        y, (left, right) = top + LINE * number, sorted((_x(1), _x(ratio)))
        colour = "#2a6f97" if row.is_met else "#b5502a"
        parts += [
            _text(12, y + 11, row.label.replace("`", ""), ""),
            _text(12, y + 25, row.theirs.rpartition(": ")[0], 'font-size="11" fill="#666"'),
            f'<path d="M{left} {y + 11}H{right}" stroke="{colour}" stroke-width="18"/>',
            _text(right + 6, y + 16, f"{ratio:.3g}x", ""),
        ]
    size = f'width="{LABELS + BARS + MARGIN}" height="{bottom + 10}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">\n'
        f'<rect {size} fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def _x(ratio: float) -> int:
    """On a logarithmic scale."""
    share = math.log(min(max(ratio, LEAST), MOST) / LEAST) / math.log(MOST / LEAST)
    return LABELS + round(BARS * share)


def _text(x: int, y: int, words: str, attributes: str) -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(words)}</text>'

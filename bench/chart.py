"""Plots of speed-up against cores and of ratios against their targets, as SVG. They need no library, since compute nodes seldom have one."""

import math
from dataclasses import dataclass
from html import escape
from pathlib import Path

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7"]
LEFT, RIGHT, TOP, BOTTOM = 60, 540, 36, 356


@dataclass
class Curve:
    name: str
    points: list[tuple[float, float]]


@dataclass
class Panel:
    title: str
    x_label: str
    curves: list[Curve]


@dataclass
class Bar:
    name: str
    value: float
    target: float


def text(x: float, y: float, words: object, anchor: str = "middle", colour: str = "#222") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}">{escape(str(words))}</text>'


def write_chart(path: Path, panel: Panel) -> None:
    """Both axes are logarithmic, so the ideal is the diagonal."""
    points = [point for curve in panel.curves for point in curve.points]
    high = max(1, math.ceil(math.log2(max(max(point) for point in points))))
    low = min(0, math.floor(math.log2(min(speed_up for _, speed_up in points))))

    def place(count: float, speed_up: float) -> tuple[float, float]:
        across, up = math.log2(count) / high, (math.log2(speed_up) - low) / (high - low)
        return round(LEFT + across * (RIGHT - LEFT), 1), round(BOTTOM - up * (BOTTOM - TOP), 1)

    def line(through: list[tuple[float, float]], style: str) -> str:
        pixels = " ".join("{},{}".format(*place(*point)) for point in through)
        return f'<polyline points="{pixels}" fill="none" {style}/>'

    parts = [text(300, 22, panel.title)]
    for value in (2**power for power in range(high + 1)):
        parts.append(line([(value, 2**low), (value, 2**high)], 'stroke="#e4e4e4"'))
        parts.append(text(place(value, 1)[0], BOTTOM + 16, value))
    for value in (2**power for power in range(low, high + 1)):
        parts.append(line([(1, value), (2**high, value)], 'stroke="#e4e4e4"'))
        parts.append(text(LEFT - 6, place(1, value)[1] + 4, f"{value:g}", "end"))
    parts.append(line([(1, 1), (2**high, 2**high)], 'stroke="#888" stroke-dasharray="5 4"'))
    for index, curve in enumerate(panel.curves):
        colour = COLOURS[index % len(COLOURS)]
        parts.append(line(curve.points, f'stroke="{colour}" stroke-width="2"'))
        parts += ['<circle cx="{}" cy="{}" r="3" fill="{}"/>'.format(*place(*point), colour) for point in curve.points]
        parts.append(text(LEFT + 10, TOP + 18 * (index + 1), curve.name, "start", colour))
    parts.append(text(300, BOTTOM + 36, panel.x_label))
    parts.append(f'<g transform="rotate(-90)">{text(-(TOP + BOTTOM) / 2, 18, "speed-up over one thread")}</g>')
    write_svg(path, 560, 400, parts)


def write_bars(path: Path, bars: list[Bar]) -> None:
    """A bar for each ratio, and a tick at its target."""
    scale = 300 / max((max(bar.value, bar.target) for bar in bars), default=1)
    parts = [text(350, 18, "measured ratio; the black tick is the target")]
    for row, bar in enumerate(bars):
        top, end = 30 + 22 * row, 330 + scale * bar.value
        colour = COLOURS[0 if bar.value >= bar.target else 1]
        parts.append(f'<rect x="330" y="{top}" width="{end - 330:.1f}" height="15" fill="{colour}"/>')
        parts.append(f'<rect x="{329 + scale * bar.target:.1f}" y="{top - 2}" width="2" height="19"/>')
        parts += [text(324, top + 12, bar.name, "end"), text(690, top + 12, f"{bar.value:.2f}", "end")]
    write_svg(path, 700, 40 + 22 * len(bars), parts)


def write_svg(path: Path, width: int, height: int, parts: list[str]) -> None:
    frame = f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13"'
    head = [f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', '<rect width="100%" height="100%" fill="white"/>']
    path.write_text("\n".join([*head, *parts, "</svg>\n"]))

"""Prints results as rows of a Markdown table, and draws charts."""

from html import escape
from pathlib import Path


def heading(title: str) -> None:
    print(
        f"\n### {title}\n\n| measure | flashsale | yardstick | ratio | goal |\n| --- | --- | --- | --- | --- |",
        flush=True,
    )


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def row(measure: str, ours: float, yardstick: float | None = None, goal: str = "") -> None:
    against = f"{number(yardstick)} | {ours / yardstick:.2f}x" if yardstick else " | "
    print(f"| {measure} | {number(ours)} | {against} | {goal} |", flush=True)


def bar_chart(file: Path, title: str, bars: dict[str, float]) -> None:
    parts = [f'<text x="12" y="24" font-weight="600">{escape(title)}</text>']
    for index, (label, value) in enumerate(bars.items()):
        y, width = 40 + 28 * index, 380 * value / max(bars.values())
        colour = "#c2410c" if "flashsale" in label else "#94a3b8"
        parts.append(
            f'<text x="268" y="{y + 15}" text-anchor="end">{escape(label)}</text>'
            f'<rect x="276" y="{y}" width="{width:.0f}" height="20" fill="{colour}"/>'
            f'<text x="{282 + width:.0f}" y="{y + 15}">{number(value)}</text>'
        )
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="740" height="{48 + 28 * len(bars)}" role="img" '
        'font-family="sans-serif" font-size="13">\n<rect width="100%" height="100%" fill="#fff"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )

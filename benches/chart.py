"""The manual's chart of throughput."""

BARS = [("irstream", "#1f6feb"), ("llvm-link", "#8b949e")]


def svg(rates: dict[str, list[float]]) -> str:
    """A bar for each tool on each workload. `rates` holds their megabytes per second."""
    scale = 400 / max(map(max, rates.values()))
    shapes = []
    for row, (name, pair) in enumerate(rates.items()):
        shapes.append(f'<text x="10" y="{row * 50 + 32}">{name}</text>')
        for bar, ((tool, colour), rate) in enumerate(zip(BARS, pair, strict=True)):
            top, width = row * 50 + bar * 19 + 9, rate * scale
            shapes += [
                f'<rect x="80" y="{top}" width="{width:.0f}" height="17" fill="{colour}"/>',
                f'<text x="{width + 86:.0f}" y="{top + 13}">{tool}, {rate:,.0f} MB/s</text>',
            ]
    size = f'width="650" height="{len(rates) * 50 + 6}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">'
    )
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])

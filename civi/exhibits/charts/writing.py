"""A drawing as SVG, for pages and files alike, and as PDF or PNG."""

import io
import threading
from html import escape
from typing import Any

from civi.exhibits.charts.shapes import TONES, WIDTH, Drawing, Link, Shape, Text

CONTENT_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}
PRINTED_INCHES = 7
PRINTED_DPI = 300
MOST_PIXELS_HIGH = 20_000
FONTS = ["DejaVu Sans", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic"]
"""The first comes with Matplotlib. Any of the others that is installed gives the characters that it lacks."""

# Matplotlib's fonts are shared by all figures, and are not safe in two threads at once.
_matplotlib_lock = threading.Lock()


def as_svg(drawing: Drawing, description: str) -> str:
    return _svg(drawing, f'role="img" aria-label="{escape(_printable(description))}"')


def as_linked_svg(drawing: Drawing) -> str:
    """The chart as SVG with links, for a pointer.

    The chart's table has the same links, so keyboards and screen readers pass over these.
    """
    return _svg(drawing, 'aria-hidden="true"', "".join(map(_svg_link, drawing.links)))


def _svg(drawing: Drawing, attributes: str, on_top: str = "") -> str:
    """Colours are attributes, which the content security policy allows and a stylesheet may override."""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="chart" {attributes} '
        f'viewBox="0 0 {drawing.width} {drawing.height:.0f}" width="{drawing.width}" height="{drawing.height:.0f}" '
        f'font-family="Helvetica, Arial, sans-serif">'
        f"{''.join(map(_svg_shape, drawing.shapes))}{''.join(map(_svg_text, drawing.texts))}{on_top}</svg>"
    )


def _svg_link(link: Link) -> str:
    return (
        f'<a href="{escape(link.url)}" tabindex="-1"><title>{escape(_printable(link.tip))}</title>'
        f'<rect x="{link.x:.1f}" y="{link.y:.1f}" width="{link.width:.1f}" height="{link.height:.1f}" rx="3"/></a>'
    )


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))


def _svg_shape(shape: Shape) -> str:
    common = f'points="{" ".join([f"{x:.1f},{y:.1f}" for x, y in shape.points])}" class="{shape.tone}"'
    if not shape.width:
        return f'<polygon {common} fill="{TONES[shape.tone]}" fill-opacity="{shape.opacity:.2f}"/>'
    dashes = ' stroke-dasharray="5 3"' if shape.dashed else ""
    return f'<polyline {common} fill="none" stroke="{TONES[shape.tone]}" stroke-width="{shape.width}"{dashes}/>'


def _svg_text(text: Text) -> str:
    weight = ' font-weight="bold"' if text.bold else ""
    return (
        f'<text x="{text.x:.1f}" y="{text.baseline:.1f}" class="{text.tone}" fill="{TONES[text.tone]}" '
        f'font-size="{text.size}" text-anchor="{text.anchor}"{weight}>{escape(text.text)}</text>'
    )


def as_file(drawing: Drawing, description: str, format: str) -> bytes:
    if format == "svg":
        return as_svg(drawing, description).encode()
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.font_manager import get_font_names
    from matplotlib.patches import Polygon

    inches = PRINTED_INCHES / WIDTH
    points, file = 72 * inches, io.BytesIO()
    installed = get_font_names()
    fonts = [font for font in FONTS if font in installed]
    # Publishers refuse the Type 3 fonts that Matplotlib embeds by default.
    style: Any = {"pdf.fonttype": 42, "font.family": fonts, "lines.scale_dashes": False, "text.usetex": False}
    with _matplotlib_lock, rc_context(style):
        figure = Figure(figsize=(PRINTED_INCHES, drawing.height * inches))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(drawing.height, 0))
        axes.set_axis_off()
        for shape in drawing.shapes:
            outline = Polygon(shape.points, closed=not shape.width, fill=not shape.width, color=TONES[shape.tone])
            dashes = (0, (5 * points, 3 * points)) if shape.dashed else "solid"
            outline.set(linewidth=shape.width * points, linestyle=dashes, alpha=shape.opacity)
            axes.add_artist(outline)
        for text in drawing.texts:
            axes.text(
                text.x,
                text.baseline,
                text.text,
                color=TONES[text.tone],
                fontsize=text.size * points,
                fontweight="bold" if text.bold else "normal",
                horizontalalignment={"start": "left", "middle": "center", "end": "right"}[text.anchor],
                parse_math=False,
            )
        figure.savefig(file, format=format, dpi=min(PRINTED_DPI, MOST_PIXELS_HIGH / (drawing.height * inches)))
    return file.getvalue()

"""The report's charts, drawn by matplotlib as inline SVG.

Labels remain SVG text rather than paths, so the browser renders Japanese with its own fonts. Charts fit
the width of a phone without scaling. They are transparent and use the page's text colour, for dark mode.
"""

import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from xml.etree import ElementTree

import matplotlib
import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter
from rich.cells import cell_len, set_cell_size

from simstore.evaluation.report.rankings import ResultRow
from simstore.io.row_output import escape_control_characters
from simstore.types import FloatArray

type Curve = Mapping[int, float]  # A metric's value by k.

_RC_PARAMS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "simstore",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "black",
    "grid.alpha": 0.15,
    "savefig.transparent": True,
    "legend.frameon": False,
}
_WIDTH_INCHES = 3.6  # 346 CSS pixels, with 12 px text.
_SCATTER_INCHES = (3.2, 2.4)
_MAX_LABEL_WIDTH = 36  # In terminal cells, so a full-width character counts as 2.
_MAX_SCATTER_POINTS = 1500
_COLOR_COUNT = 10  # The length of matplotlib's colour cycle. After it, the line style changes.
_LINE_STYLES = ("-", "--", ":", "-.")


class ChartRenderer:
    """Draws one page's charts, with a fixed colour for each of `models`. Use it inside `apply_style()`.

    Each `draw_*` method returns `<svg>` elements. Their inline styles become the classes of `css`, because
    the explorer's content security policy forbids `style` attributes.
    """

    def __init__(self, models: Sequence[str]) -> None:
        self._model_indices = {model: index for index, model in enumerate(models)}
        self._class_by_style: dict[str, str] = {}
        self._chart_count = 0

    @property
    def css(self) -> str:
        """The style sheet for the charts that have been drawn so far."""
        return "\n".join(f".report svg .{name} {{ {style} }}" for style, name in self._class_by_style.items())

    @contextmanager
    def apply_style(self) -> Iterator[None]:
        """Set matplotlib's global parameters for the `with` block."""
        with matplotlib.rc_context(_RC_PARAMS), warnings.catch_warnings():  # type: ignore[arg-type]
            # matplotlib's fonts are used only to measure the text.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            yield

    def draw_ranking(self, results: Sequence[ResultRow], label: str) -> str:
        """Draw each result's value and confidence interval, beside a bar for its coverage."""
        figure = Figure((_WIDTH_INCHES, 0.6 + 0.4 * len(results)), layout="constrained")
        value_axes, coverage_axes = figure.subplots(1, 2, sharey=True, width_ratios=[7, 2])
        for row, result in enumerate(results):
            color = self._get_color(result["model"])
            if result["low"] is not None:
                value_axes.plot([result["low"], result["high"]], [row, row], color=color)
            if result["value"] is not None:
                value_axes.plot(result["value"], row, "o", color=color)
            coverage_axes.barh(row, result["coverage"], 0.3, color=color)
            # The name is above the interval, because an axis label would take most of the width.
            name, transform = _format_label(result["model"]), value_axes.get_yaxis_transform()
            value_axes.text(0.02, row - 0.22, name, transform=transform, in_layout=False)
        value_axes.set_yticks([])
        value_axes.set(xlabel=f"{label}, with its 95% interval", ylim=(len(results) - 0.6, -0.7))
        value_axes.grid(axis="x")
        coverage_axes.set(xlabel="coverage", xlim=(0, 1), xticks=[0, 1])
        coverage_axes.xaxis.set_major_formatter(PercentFormatter(1))
        return self._render_svg(figure, f"{label} and coverage of each model")

    def draw_curves(self, curves: Mapping[str, Curve], label: str) -> str:
        """Draw each model's curve as a percentage, against k on a logarithmic axis."""
        figure = Figure((_WIDTH_INCHES, 2.6 + 0.19 * len(curves)), layout="constrained")
        axes = figure.subplots()
        lines = []
        for model, curve in curves.items():
            line_style = _LINE_STYLES[self._model_indices[model] // _COLOR_COUNT % len(_LINE_STYLES)]
            cutoffs = sorted(curve)
            values = [curve[k] for k in cutoffs]
            lines += axes.plot(cutoffs, values, color=self._get_color(model), linestyle=line_style)
        axes.set(xscale="log", xlabel="k", ylabel=label)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda k, _: f"{k:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid()
        figure.legend(lines, [*map(_format_label, curves)], loc="outside lower left")
        return self._render_svg(figure, f"{label}, for each k")

    def draw_scatter(self, points: Mapping[str, tuple[FloatArray, FloatArray]]) -> str:
        """Draw a chart for each model, from its pairs' (ratings, score percentiles)."""
        charts = []
        for model, (ratings, percentiles) in points.items():
            figure = Figure(_SCATTER_INCHES)
            axes = figure.add_axes((0.17, 0.18, 0.79, 0.7))
            step = math.ceil(len(ratings) / _MAX_SCATTER_POINTS)
            marker_size, alpha = (2.5, 0.4) if len(ratings) > 300 else (4, 0.7)
            color = self._get_color(model)
            axes.plot(ratings[::step], percentiles[::step], "o", ms=marker_size, mew=0, alpha=alpha, c=color)
            axes.set(xlabel="rating", ylabel="score, as a percentile", ylim=(-3, 103), yticks=[0, 50, 100])
            axes.set_title(_format_label(model), fontsize=9)
            charts.append(self._render_svg(figure, f"Score against rating for {_format_label(model)}"))
        return "".join(charts)

    def draw_heat_map(self, models: Sequence[str], values: FloatArray, label: str) -> str:
        """Draw `values`, of shape (model_count, model_count), in [-1, 1]. A NaN cell is left blank."""
        grid_inches = 0.5 * len(models)
        figure = Figure((grid_inches + 2.6, grid_inches * 0.75 + 1.6), layout="constrained")
        axes = figure.subplots()
        colors = np.where((values < 0)[..., None], to_rgba("C3"), to_rgba("C0"))
        colors[..., 3] = 0.7 * np.abs(np.nan_to_num(values)).clip(
            max=1
        )  # Opacity, so 0 is the page's colour.
        axes.pcolormesh(colors)
        for (row, column), value in np.ndenumerate(values):
            text = "" if np.isnan(value) else f"{value:z.2f}"
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", in_layout=False)
        ticks, labels = np.arange(len(models)) + 0.5, [*map(_format_label, models)]
        axes.set_xticks(ticks, labels, rotation=35, ha="right", rotation_mode="anchor")
        axes.set_yticks(ticks, labels)
        axes.invert_yaxis()
        axes.spines[:].set_visible(False)
        return self._render_svg(figure, label)

    def _get_color(self, model: str) -> str:
        return f"C{self._model_indices[model] % _COLOR_COUNT}"

    def _render_svg(self, figure: Figure, aria_label: str) -> str:
        """Return `figure` as an inline element: no namespaces or styles, and ids that are unique per page."""
        stream = io.StringIO()
        figure.savefig(stream, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
        root = ElementTree.fromstring(stream.getvalue())
        self._chart_count += 1
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            attributes = {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
            for name in attributes.keys() & {"id", "href", "clip-path"}:
                prefix, separator, element_id = attributes[name].rpartition("#")
                attributes[name] = f"{prefix}{separator}chart{self._chart_count}-{element_id}"
            if style := attributes.pop("style", "").replace("#000000", "currentColor"):
                attributes["class"] = self._class_by_style.setdefault(style, f"s{len(self._class_by_style)}")
            element.attrib = attributes
            for child in element.findall("{*}style"):
                element.remove(child)
        root.attrib |= {"role": "img", "aria-label": aria_label}
        return ElementTree.tostring(root, "unicode")


def _format_label(text: str) -> str:
    """Return `text` truncated to `_MAX_LABEL_WIDTH`, without the characters that XML forbids."""
    text = escape_control_characters(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
    return text if cell_len(text) <= _MAX_LABEL_WIDTH else set_cell_size(text, _MAX_LABEL_WIDTH - 1) + "…"

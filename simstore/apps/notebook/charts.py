"""The charts that only a notebook shows, in the style of the report's."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simstore.evaluation.report.charts import ChartRenderer
from simstore.types import ArrowTable, FloatArray

_MAX_WORD_LENGTH = 20
_MAP_INCHES = 6.0
_WORDS_PER_SQUARE_INCH = 1.5  # A map with more words grows.


class NotebookChartRenderer(ChartRenderer):
    def draw_word_map(self, word_map: ArrowTable) -> str:
        """Draw the rows `word, x, y, is_query`. If only some are queries, those are highlighted."""
        side_inches = max(_MAP_INCHES, (len(word_map) / _WORDS_PER_SQUARE_INCH) ** 0.5)
        figure = Figure((side_inches, side_inches))
        axes = figure.add_axes((0.08, 0.04, 0.84, 0.92), aspect="equal")
        rows = word_map.to_pylist()
        has_neighbors = not all(row["is_query"] for row in rows)
        for row in rows:
            is_highlighted = has_neighbors and row["is_query"]
            axes.plot(row["x"], row["y"], "o", ms=4, color="C3" if is_highlighted else "C0")
            label = "".join(letter if letter.isprintable() else "\ufffd" for letter in row["word"])
            axes.annotate(
                label if len(label) <= _MAX_WORD_LENGTH else f"{label[: _MAX_WORD_LENGTH - 1]}…",
                (row["x"], row["y"]),
                (0, 5),
                textcoords="offset points",
                ha="center",
                size=10,
                weight="bold" if is_highlighted else "normal",
            )
        axes.set_axis_off()
        return self._render_svg(figure, "A map in which similar words are close")

    def draw_score_quartiles(self, quartiles: FloatArray) -> str:
        """Draw the three quartiles of the scores at each rank from 1. The shape is (3, rank_count)."""
        figure = Figure((3.6, 2.2), layout="constrained")
        axes, ranks = figure.subplots(), np.arange(quartiles.shape[1]) + 1
        axes.fill_between(ranks, quartiles[0], quartiles[2], alpha=0.25, linewidth=0)
        axes.plot(ranks, quartiles[1], marker="o" if len(ranks) == 1 else "")
        axes.set(xlabel="rank of the neighbour", ylabel="score: median, quartiles")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.grid()
        return self._render_svg(figure, "The scores of the stored neighbours, by rank")

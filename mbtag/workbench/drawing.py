"""Charts, trees and graphs as image files. They need the `plot` extra."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mbtag.base.errors import UsageError
from mbtag.base.extras import require_extra
from mbtag.workbench.charts import Chart
from mbtag.workbench.concordance import visible

if TYPE_CHECKING:
    from mbtag.workbench.inspect import Branch
    from mbtag.workbench.neighbourhood import Neighbourhood

MAX_NODES = 500  # of a tree or a graph that a person can take in

_FORMATS = {"svg": {"Date": None}, "png": {}, "pdf": {"CreationDate": None}}  # with no timestamp
# A dollar sign in a word is not mathematics, and in SVG the viewer's fonts know more scripts.
_STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "mbtag"}
_INCHES_PER_LETTER = 0.075
_LONGEST_LABEL = 90


class Canvas:
    """Made before the work that it will show, so that a wrong name or install fails early."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._format = Path(path).suffix[1:].lower()
        if self._format not in _FORMATS:
            raise UsageError(f"cannot draw to {path}: end the name in .svg, .png or .pdf")
        require_extra("plot", "drawing")

    def chart(self, chart: Chart) -> bytes:
        with self._axes(6.4, 4) as (axes, image):
            for name, xs, ys, spreads in chart.lines:
                axes.errorbar(xs, ys, spreads, label=name, marker="o", capsize=3)
            axes.set(title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label)
            if chart.x_counts:
                axes.set_xscale("log")
                axes.set_xticks(chart.lines[0].xs, [f"{x:,.0f}" for x in chart.lines[0].xs])
                axes.minorticks_off()
            axes.grid(alpha=0.3)
            axes.legend()
        return image.getvalue()

    def tree(self, root: "Branch") -> bytes:
        """From left to right, a node on each row, so that long tags have room."""
        rows = list(root.outline())
        labels = [(_label(branch.condition), _label(branch.summary())) for _, branch in rows]
        width = _INCHES_PER_LETTER * max(len(text) for pair in labels for text in pair)
        width += 0.5 * max(depth for depth, _ in rows) + 0.5
        with self._axes(width, 0.45 * len(rows)) as (axes, image):
            above: dict[int, int] = {}
            for row, ((depth, _), (condition, summary)) in enumerate(
                zip(rows, labels, strict=True)
            ):
                above[depth], x = row, 0.5 * depth
                if depth:
                    axes.plot([x - 0.5, x - 0.5, x], [above[depth - 1], row, row], color="0.7")
                axes.plot(x, row, "o", color=f"C{depth}", zorder=3)
                axes.text(x + 0.1, row, condition, va="bottom", size=9, weight="bold")
                axes.text(x + 0.1, row + 0.05, summary, va="top", size=9, color="0.3")
            axes.set(xlim=(-0.1, width), ylim=(len(rows) - 0.5, -0.5))
            axes.set_axis_off()
        return image.getvalue()

    def graph(self, found: "Neighbourhood") -> bytes:
        """The word itself is linked to all the others, so it is the title and not a node."""
        import networkx

        graph = networkx.Graph()
        graph.add_nodes_from(range(len(found.words)))
        graph.add_edges_from((one, other) for one, other, _ in found.edges)
        # Distances of at most three steps keep loose words near the rest.
        steps = np.minimum(networkx.floyd_warshall_numpy(graph), 3)
        places = networkx.kamada_kawai_layout(graph, dist=dict(enumerate(map(_by_place, steps))))
        with self._axes(9, 7) as (axes, image):
            networkx.draw_networkx_edges(graph, places, ax=axes, edge_color="0.8")
            for node, (word, cluster) in enumerate(zip(found.words, found.clusters, strict=True)):
                colour = f"C{cluster}" if found.clusters.count(cluster) > 1 else "0.8"
                box = {"boxstyle": "round", "fc": "white", "ec": colour, "lw": 1.5}
                axes.text(*places[node], _label(word), ha="center", va="center", bbox=box)
            axes.set(xlim=(-1.1, 1.1), ylim=(-1.1, 1.1))
            axes.set_title(f"The neighbours of “{_label(found.word)}”, coloured by cluster")
            axes.set_axis_off()
        return image.getvalue()

    @contextmanager
    def _axes(self, width: float, height: float) -> Iterator[tuple[Any, io.BytesIO]]:
        """The image is filled when the block ends."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        with rc_context(_STYLE), warnings.catch_warnings():
            if self._format == "svg":
                warnings.filterwarnings("ignore", "Glyph .* missing")
            figure, image = Figure((width, height), layout="constrained"), io.BytesIO()
            yield figure.subplots(), image
            metadata = _FORMATS[self._format]
            figure.savefig(image, format=self._format, metadata=metadata, bbox_inches="tight")


def _by_place(values: Any) -> dict[int, float]:
    return dict(enumerate(values))


def _label(text: str) -> str:
    text = visible(text)
    return text if len(text) <= _LONGEST_LABEL else f"{text[:_LONGEST_LABEL]}…"

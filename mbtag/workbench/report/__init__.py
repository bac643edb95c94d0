"""One self-contained web page about a tagger's answers. Jinja escapes all text that goes in."""

import base64
import hashlib
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
import numpy as np

from mbtag.base.arrays import I64
from mbtag.metrics.tags import Aligned, per_tag
from mbtag.workbench.charts import Chart
from mbtag.workbench.concordance import Quote, visible
from mbtag.workbench.report.confusion import heat_maps, part_confusions, parts_of
from mbtag.workbench.report.plots import Plot

MAX_ERRORS = 5000
_MAX_TAGS = 3000  # with more, the column holds lemmas or the like


class Error(NamedTuple):
    quote: Quote
    gold: int  # ids in the tag set
    predicted: int
    confidence: float | None
    note: str


class Page(NamedTuple):
    title: str
    subject: str
    signature: str
    figures: Mapping[str, int | float]
    tables: Mapping[str, Sequence[Mapping[str, Any]]]
    charts: Sequence[Chart]
    aligned: Aligned
    errors: Sequence[Error]
    order: str  # how the errors are ranked
    sides: tuple[str, str] = ("gold", "predicted")
    leads_with: str = ""  # a heading for the errors, if they come before the charts

    def html(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(__name__, "."),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            finalize=lambda value: visible(value) if type(value) is str else value,
        )
        environment.filters.update(direction=_direction, figure=_figure, parts=parts_of)
        folder = files(__name__)
        style, script = (folder.joinpath(f"page.{e}").read_text("utf-8") for e in ("css", "js"))
        # A missing answer has id -1, and so the last name.
        names = [*self.aligned.tags.tolist(), "_"]
        gold, predicted = (ids[self.aligned.wrong] for ids in self.aligned[:2])
        scores = per_tag(self.aligned)
        return environment.get_template("page.html").render(
            page=self,
            names=names,
            ids={name: i for i, name in enumerate(names[:-1])},
            n_errors=len(gold),
            choices=[Counter(ids.tolist()).most_common(_MAX_TAGS) for ids in (gold, predicted)],
            plots=[Plot(chart) for chart in self.charts],
            heat_maps=heat_maps(self.aligned),
            parts=part_confusions(self.aligned),
            per_tag=scores[:_MAX_TAGS],
            n_tags=len(scores),
            style=style,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )


def shortlist(aligned: Aligned, tokens: I64) -> I64:
    """Places in `tokens` of those that a page has room for: the first, and a few of each pair."""
    pairs = aligned.gold[tokens].astype(np.int64) << 32 | (aligned.predicted[tokens] + 1)
    order = np.argsort(pairs, kind="stable")
    in_pair = np.empty(len(tokens), np.int64)
    in_pair[order] = np.arange(len(tokens)) - np.searchsorted(pairs[order], pairs[order])
    _, pair_of, sizes = np.unique(pairs, return_inverse=True, return_counts=True)
    in_pair[: MAX_ERRORS // 5] = -1
    return np.sort(np.lexsort((-sizes[pair_of], in_pair))[:MAX_ERRORS])


def _direction(quote: Quote) -> str:
    """By most of the letters. A browser would go by the first, which may be a foreign name's."""
    text = f"{quote.left}{quote.word}{quote.right}"
    if text.isascii():
        return "ltr"
    kinds = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def _figure(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.2%}"
    return f"{value:,}" if isinstance(value, int) else "–" if value is None else str(value)

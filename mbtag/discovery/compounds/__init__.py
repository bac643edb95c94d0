"""Compounds: split by corpus evidence, with learnt linking elements, and paraphrased from text."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from mbtag.base.arrays import Array, are_within
from mbtag.base.errors import DataError, require
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, distinct
from mbtag.discovery.compounds.paraphrases import Paraphrases, find_paraphrases
from mbtag.discovery.compounds.splitter import Splitter, learn
from mbtag.discovery.discoverer import COUNTS, Discoverer, Option
from mbtag.discovery.spelling import Counted, Cuts, Runs, check_threshold, count_runs, with_cuts
from mbtag.discovery.text import RawText
from mbtag.discovery.thesaurus.model import Thesaurus
from mbtag.discovery.vetoes import thesaurus_for, vetoed

_SHOWN = 50
_LONGEST_WITHOUT_REPEATS = 1000  # words; running text repeats one much sooner


@dataclass(frozen=True)
class Compounds:
    """Writes each compound with `+` between its parts. A linking element stays on the left."""

    kind: ClassVar[str] = "compounds"

    splitter: Splitter
    paraphrases: Paraphrases

    def label(self, sentences: Sentences) -> Column:
        return with_cuts(sentences.words, self.splitter.find_cuts)

    def describe(self) -> dict[str, Any]:
        splitter, runs = self.splitter, Runs.of(self.splitter.words)
        splits = splitter.chosen(runs)
        links = splits.links(runs).tolist()
        return {
            "words": len(splitter.frequencies),
            "compounds": len(splits.runs),
            "threshold": round(splitter.threshold, 3),
            "linking_elements": [
                {"link": link, "compounds": links.count(link)} for link in splitter.links
            ],
            "commonest_compounds": [
                {"parts": parts} for parts in self._split(splits.runs[:_SHOWN])
            ],
            "paraphrases": self._paraphrase_rows(np.arange(len(self.paraphrases.counts))),
        }

    def describe_word(self, word: str) -> dict[str, Any]:
        column, splitter = Column.of([word]), self.splitter
        runs = Runs.of(column.normalized().types)
        splits = splitter.candidates(runs)
        links = splits.links(runs)
        scores = splitter.scores(runs, splits)
        paraphrased = np.isin(self.paraphrases.compounds, splitter.word_ids(runs))
        return {
            "word": word,
            "parts": with_cuts(column, splitter.find_cuts).types.at(0),
            "threshold": round(splitter.threshold, 3),
            "splits": [
                {
                    "modifier": splitter.parts.at(splits.modifiers[i]),
                    "link": links.at(i),
                    "head": splitter.parts.at(splits.heads[i]),
                    "score": round(float(scores[i]), 3),
                }
                for i in np.argsort(-scores, kind="stable").tolist()
            ],
            "paraphrases": self._paraphrase_rows(np.flatnonzero(paraphrased)),
        }

    def _split(self, words: Array) -> list[str]:
        column = distinct(self.splitter.parts.take(words))
        return with_cuts(column, self.splitter.find_cuts).tolist()

    def _paraphrase_rows(self, some: Array) -> list[dict[str, Any]]:
        compounds, wordings, counts = self.paraphrases
        return [
            {"parts": parts, "paraphrase": wordings.at(i), "count": int(counts[i])}
            for i, parts in zip(some.tolist(), self._split(compounds[some]), strict=True)
        ]

    def check(self) -> None:
        require(are_within(self.paraphrases.compounds, self.splitter.parts.size), "paraphrases")


def discover(
    text: Counted,
    *,
    seed: int = 0,
    counts: Counted | None = None,
    threshold: float | None = None,
    thesaurus: Thesaurus | None = None,
) -> Compounds:
    """Learn from a text or a list, plus any `counts`.

    Paraphrases are found only if `text` is running text.
    """
    check_threshold(threshold)
    flat = text.words.size > _LONGEST_WITHOUT_REPEATS and np.ptp(text.frequencies) == 0
    if flat and counts is None:
        raise DataError(
            "all words are equally frequent, and compounds are found by frequency; "
            "give running text, or a list of word<TAB>count with --counts"
        )
    splitter = learn(*count_runs(text, counts), threshold)
    paraphrases = (
        find_paraphrases(splitter, text) if isinstance(text, RawText) else Paraphrases.none()
    )
    if (thesaurus := thesaurus_for(text, seed, thesaurus)) is not None:
        runs = Runs.of(splitter.words)
        splits = splitter.chosen(runs)
        false = vetoed(thesaurus, runs, Cuts(splits.runs, splits.at))
        false &= vetoed(thesaurus, runs, Cuts(splits.runs, splits.at - splits.link_lengths))
        # A paraphrase confirms a split, however unlike its parts the compound is used.
        whole = np.setdiff1d(splits.runs[false], paraphrases.compounds).astype(np.int32)
        splitter = replace(splitter, vetoed=whole)
    return Compounds(splitter, paraphrases)


def _summary(model: Compounds) -> str:
    links = ", ".join(model.splitter.links) or "none"
    return f"{len(model.paraphrases.counts):,} paraphrases and the links: {links}"


LABELLER = Compounds
DISCOVERER = Discoverer(
    discover=discover,
    help="""Learn to split compounds, as in view+point.

    Their paraphrases, such as `point of view`, are found too.

    \b
    mbtag discover compounds text.txt -o compounds.mbt
    mbtag discover compounds --counts words.tsv -o compounds.mbt
    mbtag inspect compounds.mbt --word viewpoint
    """,
    summary=_summary,
    builds_on=("thesaurus",),
    options=(
        COUNTS,
        Option(
            name="threshold",
            type="number",
            help="The score that a split must exceed. By default 0.1 to 5, as the "
            "vocabulary grows.",
        ),
    ),
)

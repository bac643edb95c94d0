"""MBT's output lines and its closing summary."""

from collections.abc import Sequence

import numpy as np

from mbtag.base.arrays import I32, U8, Flags, I64x2
from mbtag.base.cells import constant, formatted, join_columns, join_ranges
from mbtag.base.errors import UsageError
from mbtag.base.splice import Edit, splice
from mbtag.base.symbols import Column, Symbols
from mbtag.compat.accuracy import CASES, CORRECT, N_COUNTS, accuracy_lines, count_answers
from mbtag.compat.learner_flags import Normalization
from mbtag.compat.mbt.reader import GOLD, MbtReader
from mbtag.corpus.batches import Batch
from mbtag.memory.neighbours.answers import Answers, Votes
from mbtag.tagging.pattern.tagger import Decoding, PatternTagger

KNOWN, UNKNOWN = range(2)  # the rows of a tally; each is as `count_answers` gives it
TALLY_SHAPE = (2, N_COUNTS)


class Printer:
    def __init__(
        self,
        tagger: PatternTagger,
        reader: MbtReader,
        enriched: bool,
        extras: Sequence[str],
        additions: str,
        normalizations: Sequence[Normalization | None],
    ) -> None:
        self.tagger, self.extras, self.normalizations = tagger, extras, normalizations
        self.is_tagged, self.additions = reader.n_fields > 1, set(additions.split("+")) - {""}
        if strange := self.additions - {"cf", "db", "di"}:
            raise UsageError(f"-v takes cf, db and di, joined by +; found {min(strange)!r}")
        if not self.is_tagged:
            self.additions &= {"cf"}
        gap, ending = "\n" if self.is_tagged else " ", "" if enriched else reader.ending
        self.gaps = Symbols.of([gap, f"{gap}{ending}\n"])
        self.slashes = Symbols.of(["\t/\t", "\t//\t"] if self.is_tagged else ["/", "//"])
        # All that follows a word in plain untagged output, so that one edit is enough.
        self.tails = Symbols.of(
            f"{slashes}{tag}{gap}"
            for tag in tagger.tags.tolist()
            for slashes in ("/", "//")
            for gap in self.gaps.tolist()
        )

    def render(self, batch: Batch) -> tuple[U8, I64x2]:
        """The output for a batch, made by rewriting what lies between its fields, and its tally."""
        sentences, starts, ends = batch.sentences, batch.starts, batch.ends
        names = {name: sentences.columns[str(i)] for i, name in enumerate(self.extras, 2)}
        decoding = self.tagger.decode(sentences._replace(columns=names))
        unknown = ~decoding.known()
        is_last = np.zeros(sentences.n_tokens, np.int32)
        is_last[sentences.offsets[1:] - 1] = 1
        following = np.append(starts[0, 1:], len(batch.chunk.text))
        tally = np.zeros(TALLY_SHAPE, np.int64)
        tally[UNKNOWN, CASES] = np.count_nonzero(unknown)
        tally[KNOWN, CASES] = len(unknown) - tally[UNKNOWN, CASES]
        if not self.is_tagged and not self.additions:
            tails = Column(4 * decoding.tags + 2 * unknown.astype(np.int32) + is_last, self.tails)
            edits = [Edit(ends[0], following, tails)]
        else:
            answers = self.tagger.answers(decoding, votes=bool(self.additions - {"di"}))
            slashes = Column(unknown.astype(np.int32), self.slashes)
            edits = self._between_fields(batch, slashes)
            tags = Column(decoding.tags, self.tagger.tags)
            parts = [("\t" if self.is_tagged else "", tags)]
            parts += [*self._added(decoding, answers, unknown), ("", Column(is_last, self.gaps))]
            edits += [Edit(ends[-1], ends[-1], values, prefix) for prefix, values in parts]
            edits[-1] = edits[-1]._replace(ends=following)
            if self.is_tagged:
                tally = self._score(decoding.tags, sentences.columns[GOLD], answers, unknown)
        return splice(batch.chunk.data, edits)[starts[0, 0] :], tally

    def _between_fields(self, batch: Batch, slashes: Column) -> list[Edit]:
        starts, ends = batch.starts, batch.ends
        edits = [Edit(ends[0], starts[1] if self.is_tagged else ends[0], slashes)]
        for field in range(2, len(starts)):
            values = constant("\t" if field == len(starts) - 1 else " ", len(slashes.ids))
            edits.append(Edit(ends[field - 1], starts[field], values))
        return edits

    def _added(
        self, decoding: Decoding, answers: Answers, unknown: Flags
    ) -> list[tuple[str, Column]]:
        parts = []
        if answers.votes is not None:
            votes = self._normalized(answers, unknown)
            if "cf" in self.additions:
                form = " [{:g}]" if self.is_tagged else "/{:g}"
                parts.append(
                    ("", formatted(votes.normalized().of_class(decoding.tags), form.format))
                )
            if "db" in self.additions:
                tags = Column(votes.classes, self.tagger.tags)
                items = join_columns([("", tags), (" ", formatted(votes.weights, "{:#g}".format))])
                parts.append((" { ", join_ranges(items, votes.offsets, ", ")))
                parts.append(("", constant(" }", len(unknown))))
        if "di" in self.additions:
            parts.append((" ", formatted(answers.distances, "{:g}".format)))
        return parts

    def _normalized(self, answers: Answers, unknown: Flags) -> Votes:
        """The votes after each case base's -G."""
        parts, tokens = [], (np.flatnonzero(~unknown), np.flatnonzero(unknown))
        for base, how, some in zip(self.tagger.bases, self.normalizations, tokens, strict=True):
            part = answers.take(some)
            if how is not None and part.votes is not None:
                class_of_tag = np.zeros(self.tagger.tags.size, np.int32)
                class_of_tag[base.tags] = np.arange(len(base.tags))
                votes = part.votes._replace(classes=class_of_tag[part.votes.classes])
                votes = how.apply(votes, len(base.tags))
                part = part._replace(votes=votes._replace(classes=base.tags[votes.classes]))
            parts.append(part)
        merged = Answers.concatenate(parts).take(np.argsort(np.concatenate(tokens))).votes
        assert merged is not None
        return merged

    def _score(self, tags: I32, gold: Column, answers: Answers, unknown: Flags) -> I64x2:
        ids = {tag: i for i, tag in enumerate(self.tagger.tags.tolist())}
        correct = tags == np.array([ids.get(tag, -1) for tag in gold.types.tolist()])[gold.ids]
        tally = []
        for base, some in zip(self.tagger.bases, (~unknown, unknown), strict=True):
            is_igtree = base.classifier.learner.algorithm == "igtree"
            distances, ties = answers.distances[some], answers.ties[some]
            tally.append(count_answers(correct[some], distances, ties, is_igtree))
        return np.array(tally)


def summary(tally: I64x2, is_tagged: bool) -> str:
    (n_known, n_unknown), total = tally[:, CASES], tally[:, CASES].sum()
    lines = ["", f"Done: {total} words processed.", ""]
    if not is_tagged:
        share = 100 * n_unknown / max(total, 1)
        lines += [f"  Known   words: {n_known}", f"  Unknown words: {n_unknown} ({share:g} %)"]
        return "\n".join([*lines, f"  Total        : {total}"])
    lines += ["Classification Statistics:", ""]
    for title, counts in zip(("Known", "UnKnown"), tally, strict=True):
        lines += [f"  {title} Words:", "", *accuracy_lines(counts, as_mbt=True), ""]
    correct = tally[:, CORRECT].sum()
    share = 100 * correct / max(total, 1)
    return "\n".join([*lines, f"  Total        : {correct}\tcorrect from {total} ({share:g} %)"])

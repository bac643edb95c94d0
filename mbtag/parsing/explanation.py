"""Why a word got its head and its relation: the moves that bore on it, and the votes for them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I32x2
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.memory.forest.trees import ABOVE, FEATURE, TOP
from mbtag.memory.trie import ROOT
from mbtag.parsing.attributes import AGREEING, ATTRIBUTES
from mbtag.parsing.decoding import MoveClassifier, decide, finished_table, relation_cases
from mbtag.parsing.features import COMPARISON, DISTANCES, MAX_BETWEEN, ParserLayout
from mbtag.parsing.oracle import Oracle
from mbtag.parsing.parser import Parser
from mbtag.parsing.pointer import SURENESS
from mbtag.parsing.table import FOLLOWER, MAX_COUNTED, NO_VALUE, POINTED, RIVAL, SET_SIZE
from mbtag.parsing.transitions import SHIFT, MoveBatch, State, arc_of

Report = dict[str, Any]  # in JSON's types

_NAMES = {
    "suffix": "the ending",
    "tag": "the tag",
    "fine": "the fine tag",
    "feats": "the features",
    "form": "the form",
    "lemma": "the lemma",
    "extra": "the further columns",
}
_LINKS = {
    "below": "the word under {} on the stack",
    "next": "the word after {}",
    "previous": "the word before {}",
    "head": "the head of {}",
    "left": "the first dependent of {}",
    "left2": "the second dependent of {}",
    "right": "the last dependent of {}",
    "right2": "the last dependent but one of {}",
    "first": "the first word in the phrase of {}",
    "last": "the last word in the phrase of {}",
    "verb": "the next verb after {}",
    "noun": "the next noun after {}",
    "pointed": "the encoder's head for {}",
    "rival": "the encoder's second head for {}",
    "follower": "the encoder's last dependent of {}",
}


class MoveChoice(NamedTuple):
    """A move, as things stood before it."""

    arcs: dict[int, tuple[int, int] | None]  # for each possible move, its dependent and head
    chosen: int
    chances: F32
    case: I32x2  # [feature, 1]
    words: I32  # as `Plan.words_of` gives them


def explain(parser: Parser, sentence: Sentences, roles: Mapping[str, Column], token: int) -> Report:
    """For a batch of one sentence. Words are numbered from 1, as in CoNLL-U."""
    words, decisions = parser.read(sentence, roles), []

    def record(
        classifier: MoveClassifier, state: State, step: MoveBatch, wanted: Oracle | None
    ) -> None:
        case = decide(classifier, state, step, wanted)
        possible = [move for move in range(step.chances.shape[1]) if step.allowed[0] >> move & 1]
        arcs = {move: None if move == SHIFT else arc_of(state, 0, move) for move in possible}
        chosen = int(step.chosen[0])
        # A shift passes over the arcs that the word on top of the stack could have had.
        if (arcs[chosen] or state.tops)[0] == token:
            seen = classifier.layout.plan.words_of(state.table, state.tops, state.fronts)[:, 0]
            decisions.append(MoveChoice(arcs, chosen, step.chances[0].copy(), case, seen))

    heads = parser.find_heads(words, decide=record).heads
    speaker = _Speaker(parser, sentence.words.tolist())
    moves = [_move(speaker, parser.mover, one) for one in decisions]
    if heads[token] == len(heads):
        return {"moves": moves, "naming": None}
    table, own = finished_table(words, heads), np.array([token], np.int32)
    case = relation_cases(parser.namer.layout, table, own)
    seen = parser.namer.layout.plan.words_of(table, own, own)[:, 0]
    names = dict(enumerate(parser.relations.tolist()[1:]))
    chances = parser.relation_chances(case)[0]
    return {"moves": moves, "naming": _choice(speaker, parser.namer, names, chances, case, seen)}


def _move(speaker: "_Speaker", classifier: MoveClassifier, decision: MoveChoice) -> Report:
    def name(arc: tuple[int, int] | None) -> str:
        return "{} depends on {}".format(*map(speaker.word, arc)) if arc else "read on"

    names = {move: name(arc) for move, arc in decision.arcs.items()}
    top, front = decision.words[:2].tolist()
    has_front = front < len(speaker.forms)
    place = f"{speaker.word(top)} on the stack and "
    place += f"{speaker.word(front)} next" if has_front else "no word left to read"
    choice = _choice(speaker, classifier, names, decision.chances, decision.case, decision.words)
    return {"state": place, "attaches": decision.chosen != SHIFT, **choice}


def _choice(
    speaker: "_Speaker",
    classifier: MoveClassifier,
    names: dict[int, str],
    chances: F32,
    case: I32x2,
    words: I32,
) -> Report:
    """The likeliest classes, and each pattern's points for the first over the second."""
    ranked = sorted(names, key=lambda label: -chances[label])
    options = [{"choice": names[label], "probability": float(chances[label])} for label in ranked]
    if len(ranked) == 1:
        return {"options": options, "patterns": []}
    winner, rival = ranked[:2]
    layout, trie, votes = (
        classifier.layout,
        classifier.fitted.forest.trie,
        classifier.fitted.votes(),
    )
    patterns = []
    for level, node in enumerate(classifier.match(case)[:, 0].tolist()):
        if node != ROOT:
            span, counts = slice(*trie.entries[node : node + 2]), trie.distribution(node)
            own = dict(zip(trie.classes[span].tolist(), votes[span].tolist(), strict=True))
            clauses = (speaker.clause(layout, f, case[f, 0], words) for f in _path(layout, level))
            patterns.append(
                {
                    "pattern": "; ".join(dict.fromkeys(clauses)),
                    "points": own.get(winner, 0.0) - own.get(rival, 0.0),
                    "cases_for": counts.get(winner, 0),
                    "cases_against": counts.get(rival, 0),
                }
            )
    patterns.sort(key=lambda pattern: -abs(pattern["points"]))
    return {"options": options[:5], "patterns": patterns}


def _path(layout: ParserLayout, level: int) -> list[int]:
    """The features from the root of a tree down to a level."""
    above, feature = layout.levels[level, [ABOVE, FEATURE]].tolist()
    return [*(_path(layout, above) if above != TOP else []), feature]


class _Speaker(NamedTuple):
    """Puts features and their values into words, for one sentence."""

    parser: Parser
    forms: list[str]

    def word(self, token: int) -> str:
        is_repeated = self.forms.count(self.forms[token]) > 1
        return f"“{self.forms[token]}”" + (f" ({token + 1})" if is_repeated else "")

    def clause(self, layout: ParserLayout, feature: int, value: int, words: I32) -> str:
        name, (_, first, last) = layout.names[feature], layout.plan.features[feature].tolist()
        if match := COMPARISON.fullmatch(name):
            return self._compared(match[1], layout, words, (first, last), int(value))
        if words[first] == len(self.forms):
            return f"{self._place(layout, words, first)} is lacking"
        column, subject = name.rpartition(".")[2], self._place(layout, words, first)
        if column == "word":
            return f"{self._route(layout, words, first)} is {subject}"
        return f"{subject} {self._predicate(column, int(value))}"

    def _place(self, layout: ParserLayout, words: I32, number: int) -> str:
        """A word by its spelling, or if there is none, by where it was looked for."""
        if words[number] < len(self.forms):
            return self.word(words[number])
        return self._route(layout, words, number)

    def _route(self, layout: ParserLayout, words: I32, number: int) -> str:
        """Such as `the head of “owl”`."""
        if number < 2:
            return ("the word", "the next word")[number]
        source, link = layout.plan.words[number - 2].tolist()
        place = self._place(layout, words, source)
        return place if words[source] == len(self.forms) else [*_LINKS.values()][link].format(place)

    def _predicate(self, column: str, value: int) -> str:
        relations = ["_", *self.parser.relations.tolist()]
        if column in ATTRIBUTES:
            text = self.parser.values.attributes[list(ATTRIBUTES).index(column)].at(value - 1)
            if column == "guess":
                relation, _, side = text.rpartition("|")
                if relation == relations[1]:
                    return "looks like the root"
                return f"looks like {relation} of a word to the {side}"
            return f"is {text}" if column == "tag" else f"has {_NAMES[column]} {text}"
        if column == "relation":
            return f"looks like {relations[min(value, len(relations) - 1)]}"
        if column == "sureness":
            return f"gets a head from the encoder with sureness {value} of {len(SURENESS) + 1}"
        side = "left" if "left" in column else "right"
        if column.startswith("n_"):
            more = " or more" if value == MAX_COUNTED else ""
            return f"has {value}{more} dependents on its {side}"
        named = [*relations[:SET_SIZE], "a rare relation"]
        members = [name for bit, name in enumerate(named) if value >> bit & 1]
        return f"has {' and '.join(members) or 'nothing'} on its {side}"

    def _compared(
        self, kind: str, layout: ParserLayout, words: I32, pair: tuple[int, int], value: int
    ) -> str:
        one, other = (self._place(layout, words, number) for number in pair)
        lacking = [words[number] == len(self.forms) for number in pair]
        if kind in ("verbs", "marks"):
            things = "verb" if kind == "verbs" else "punctuation mark"
            count = ("no {} stands", "one {} stands", "several {}s stand")[min(value, MAX_BETWEEN)]
            end = "the end" if any(lacking) else other
            return f"{count.format(things)} from {other if lacking[0] else one} to {end}"
        if value == NO_VALUE:
            return f"{one if lacking[0] else other} is lacking"
        if kind == "agreement":
            digits = np.base_repr(value - 1, 3).zfill(len(AGREEING))
            parts = [
                f"{verb} in {' and '.join(names).lower()}"
                for digit, verb in (("1", "agree"), ("2", "differ"))
                if (names := [n for n, own in zip(AGREEING, digits, strict=True) if own == digit])
            ]
            return f"{one} and {other} {', and '.join(parts) or 'have no inflection to compare'}"
        if pair[0] >= 2 and layout.plan.words[pair[0] - 2, 1] in (POINTED, RIVAL, FOLLOWER):
            one = self._route(layout, words, pair[0])
        if kind == "order":
            return f"{one} {('comes before', 'is', 'comes after')[value - 1]} {other}"
        bucket = abs(value - len(DISTANCES))
        if not bucket:
            return f"{one} is {other}"
        least, next_least = (*DISTANCES, 0)[bucket : bucket + 2]
        steps = f"{least}" if next_least == least + 1 else f"{least} or more"
        return f"{one} is {steps} {'before' if value > len(DISTANCES) else 'after'} {other}"

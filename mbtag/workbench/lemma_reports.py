"""Speak of lemmas, where a tagger's evidence is about edit scripts."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from mbtag.base.arrays import I32
from mbtag.base.errors import UsageError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols
from mbtag.tagging.explanation import Report
from mbtag.tagging.protocol import Ranking
from mbtag.tasks.lemmas import Lemmatiser
from mbtag.tasks.lemmatising.scripts import Scripts, edit_scripts, forms_of

_AFFIX = r"((?:\\.|[^\\|>])*)"
_SCRIPT = re.compile(rf"(lower|word|title)\|{_AFFIX}>{_AFFIX}\|{_AFFIX}>{_AFFIX}")
_N_SCRIPTS = 16  # how far down the ranking to look for a rival
_N_FORMS = 4  # that are named for a lemma


def lemmas_from(scripts: Scripts, words: Column, chosen: I32) -> Column:
    """What each token's script makes of its word. MISSING if there is none or it does not fit."""
    forms = forms_of(words.types)
    fits = (chosen != MISSING) & (scripts.sizes(forms, words.ids, chosen) > 0)
    made = scripts.apply(forms, words.ids[fits], chosen[fits])
    ids = np.where(fits, np.cumsum(fits) - 1, MISSING).astype(np.int32)
    return Column(ids, made).retyped(made)


def by_lemma(
    words: Column, gold: Column, names: Symbols, held_out: Ranking
) -> tuple[Ranking, Column]:
    """A ranking of the scripts in `names`, less those that do not fit, and the lemmas of the best.

    Any script that gives the gold lemma counts as the gold one.
    """
    words, gold = words.normalized(), gold.normalized()
    tags, scripts = edit_scripts(words, gold)
    scripts = scripts.take(Index.of(tags.types).find(names))
    own, index = tags.mapped(Index.of(names).find(tags.types)), Index.of(gold.types)
    ranked, shares = held_out.tags.copy(), held_out.probabilities.copy()
    for rank in range(ranked.shape[1]):
        made = lemmas_from(scripts, words, ranked[:, rank].copy())
        is_gold = (made.mapped(index.find(made.types)) == gold.ids) & (gold.ids != MISSING)
        ranked[is_gold, rank] = own[is_gold]
        ranked[made.ids == MISSING, rank], shares[made.ids == MISSING, rank] = MISSING, 0
    is_own = ranked == own[:, np.newaxis]
    others = np.where(is_own, 0, shares)
    rivals = ranked[np.arange(len(own)), others.argmax(axis=1)]
    best = np.where(others.max(axis=1) > (shares - others).sum(axis=1), rivals, own)
    return Ranking(ranked, shares).led_by(best, ranked.shape[1]), lemmas_from(scripts, words, best)


class LemmaQuestion:
    """One token, with its candidate lemmas and the scripts that stand for them."""

    def __init__(self, lemmatiser: Lemmatiser, sentence: Sentences, token: int) -> None:
        self._lemmatiser, self._written, self._token = lemmatiser, sentence, token
        self.sentence = lemmatiser.respelled(sentence)
        tagger = lemmatiser.tagger
        self._word = self.sentence.words.tolist()[token]
        self._names = tagger.tags.tolist()
        words = Column(np.zeros(len(self._names), np.int32), Symbols.of([self._word]))
        made = lemmas_from(lemmatiser.scripts, words, np.arange(len(self._names), dtype=np.int32))
        self._lemma_of = dict(zip(self._names, made.tolist(""), strict=True))
        ranking = tagger.rank(self.sentence, min(_N_SCRIPTS, len(self._names)))
        ids, shares = (table[token].tolist() for table in ranking)
        self._ranked = {self._names[i]: p for i, p in zip(ids, shares, strict=True) if i != MISSING}
        self._candidates, self._asks_context = self._rank()

    def script_for(self, versus: str | None) -> str | None:
        """The script to weigh the tagger's best against: that of `versus`, or of the next lemma."""
        scripts = [*self._ranked, *self._names]
        best = self._lemma_of[scripts[0]]
        for lemma in [versus] if versus else self._candidates:
            for script in scripts:
                if self._lemma_of[script] == lemma and (versus or lemma != best):
                    return script
        if versus:
            raise UsageError(f"no edit that the model knows makes {versus!r} of {self._word!r}")
        return None

    def reworded(self, report: Report) -> Report:
        """The report of the tagger of scripts, in lemmas and with the other evidence added."""
        names = {script: _in_words(script) for script in self._names}
        winner, rival = report["winner"], report.get("rival") or report["winner"]
        if self._lemma_of[rival] != self._lemma_of[winner]:
            names[rival] = self._lemma_of[rival] or names[rival]
        names[winner] = self._lemma_of[winner] or names[winner]
        lexicon: dict[str, int] = {}
        for script, count in (
            self._lemmatiser.tagger.describe_word(self._word).get("tags", {}).items()
        ):
            lemma = self._lemma_of[script] or names[script]
            lexicon[lemma] = lexicon.get(lemma, 0) + count
        own = {key: report[key] for key in ("word", "context", "tag")}
        return (
            _renamed(report, names)
            | own
            | {
                "lexicon": lexicon,
                "candidates": [
                    {"tag": lemma, "probability": share, **self._support(lemma)}
                    for lemma, share in self._candidates.items()
                ],
                "read_as": self._word,
                "asks_context": self._asks_context,
            }
        )

    def _rank(self) -> tuple[dict[str, float], bool]:
        lemmatiser, token = self._lemmatiser, self._token
        if lemmatiser.lemma_list is None:
            totals: dict[str, float] = {}
            for script, share in self._ranked.items():
                if lemma := self._lemma_of[script]:
                    totals[lemma] = totals.get(lemma, 0) + share
            return totals or {self._word: 0.0}, True
        found = lemmatiser.shortlists(self._written)
        row = found.rows[token]
        pairs = zip(found.lemmas[row].tolist(), found.probabilities[row].tolist(), strict=True)
        candidates = {found.spellings.at(i): share for i, share in pairs if i != MISSING}
        return candidates, token in lemmatiser.lemma_list.shortlists(self.sentence).in_doubt()

    def _support(self, lemma: str) -> Report:
        known = self._lemmatiser.lemma_list
        if known is None:
            return {}
        return {"forms": known.forms_of(lemma), "listed_forms": known.forms_of(lemma, listed=True)}


def support_lines(report: Report) -> Iterator[str]:
    """What speaks for the two likeliest lemmas, apart from the context."""
    for candidate in report["candidates"][:2]:
        if "forms" in candidate:
            sources = {"the corpus": candidate["forms"], "your lexicon": candidate["listed_forms"]}
            found = [
                f"{source} has it for {_some(forms, report['read_as'])}"
                for source, forms in sources.items()
                if forms
            ]
            reasons = "; ".join(found) or "invented, since no known word has it"
            yield f"{candidate['tag']}: {reasons}."


def _some(forms: list[str], word: str) -> str:
    first = sorted(forms, key=lambda form: form != word.lower())[:_N_FORMS]
    n_others = len(forms) - len(first)
    return ", ".join(first) + (f" and {n_others} more" if n_others else "")


def _in_words(script: str) -> str:
    """Such as `[-ies → -y]`."""
    found = _SCRIPT.fullmatch(script)
    if not found:
        return script
    case, *affixes = (re.sub(r"\\(.)", r"\1", part) for part in found.groups())
    changes = [f"{affixes[0]}- → {affixes[1]}-"] if any(affixes[:2]) else []
    changes += [f"-{affixes[2]} → -{affixes[3]}"] if any(affixes[2:]) else []
    changes += {"lower": [], "word": ["same case"], "title": ["one capital"]}[case]
    return f"[{', '.join(changes) or 'same ending'}]"


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict) and "context" in value and "candidates" not in value:
        return value | {"tag": _in_words(value["tag"])}  # another word, with a lemma of its own
    if isinstance(value, dict):
        return {names.get(key, key): _renamed(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, names) for item in value]
    if not isinstance(value, str) or "|" not in value:
        return value
    # A pattern names scripts within a sentence, with a semicolon after some.
    return names.get(value) or re.sub(r"[^\s;]+", lambda word: names.get(word[0], word[0]), value)

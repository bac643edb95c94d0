"""How words stood in running text: which were one token, and where the spaces were.

Two columns hold this. CoNLL-U gives them if a request asks for `spacing`, and raw text always.
"""

from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from mbtag.base.arrays import I64, U8, Flags
from mbtag.base.sentences import Sentences
from mbtag.base.splice import join_to_strings
from mbtag.base.symbols import MISSING, Column, Symbols, intern

if TYPE_CHECKING:
    from mbtag.corpus.prose.habits import WordHabits

TOKEN = "(token)"  # on a token's first word, how the token is written; MISSING on its others
LAYOUT = "(layout)"  # on that word too: the sum of these bits, as an id in `_LAYOUTS`
_SPACE_AFTER, _NEW_PARAGRAPH = 1, 2
_LAYOUTS = Symbols.of(["none", "space", "paragraph", "paragraph, space"])


class Tokens(NamedTuple):
    """The tokens of some sentences. Most are one word, but `du` is `de` and `le`."""

    forms: Column
    words: I64  # token i is words `words[i]:words[i + 1]`
    spaced: Flags  # whether a space follows
    opens: Flags  # whether it begins a paragraph

    @staticmethod
    def of(sentences: Sentences) -> "Tokens":
        """Without the two columns, each word is a token with a space after it."""
        n = sentences.n_tokens
        if TOKEN not in sentences.columns:
            return Tokens(sentences.words, np.arange(n + 1), np.ones(n, bool), np.zeros(n, bool))
        forms, layout = sentences.columns[TOKEN], sentences.columns[LAYOUT]
        firsts = np.flatnonzero(forms.ids != MISSING)
        names = _LAYOUTS.tolist()  # `take` and `concatenate` renumber types
        bits = np.array(list(map(names.index, layout.types.tolist())), np.uint8)[layout.ids[firsts]]
        return Tokens(
            Column(forms.ids[firsts], forms.types),
            np.append(firsts, n),
            bits & _SPACE_AFTER > 0,
            bits & _NEW_PARAGRAPH > 0,
        )

    def columns(self) -> dict[str, Column]:
        forms = np.full(self.words[-1], MISSING, np.int32)
        layout = np.zeros(self.words[-1], np.int32)
        forms[self.words[:-1]] = self.forms.ids
        layout[self.words[:-1]] = _SPACE_AFTER * self.spaced + _NEW_PARAGRAPH * self.opens
        return {TOKEN: Column(forms, self.forms.types), LAYOUT: Column(layout, _LAYOUTS)}

    def running_text(self) -> tuple[U8, I64, I64]:
        """The text, with a line end after each paragraph, and where each token starts and ends."""
        gaps = np.where(np.append(self.opens[1:], True), 2, self.spaced).astype(np.int32)
        text = join_to_strings([("", self.forms), ("", Column(gaps, Symbols.of(["", " ", "\n"])))])
        return text.data, text.offsets[:-1], text.offsets[1:] - (gaps > 0)


class Division(NamedTuple):
    """How a text falls into tokens, words and sentences. Arrays are by token."""

    starts: I64
    ends: I64
    closes: Flags  # whether a sentence ends here; one does at each paragraph's end
    forms: Column
    words: Column  # of all tokens, one after another
    n_words: I64

    @staticmethod
    def of(text: U8, starts: I64, ends: I64, closes: Flags) -> "Division":
        """With each token as one word."""
        forms, closes = intern(text, starts, ends), closes | (text[ends] == ord("\n"))
        return Division(starts, ends, closes, forms, forms, np.ones(len(starts), np.int64))


class Tokeniser(Protocol):
    @property
    def words(self) -> "WordHabits": ...

    def __call__(self, text: U8) -> Division:
        """`text` has single spaces within paragraphs, and a line end after each."""

    def knowing(self, words: "WordHabits") -> "Tokeniser":
        """The same tokeniser, with these words in place of its own."""

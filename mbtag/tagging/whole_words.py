"""Apply a tagger of letters to the words of running text."""

from dataclasses import dataclass
from typing import Any, ClassVar

from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import Column
from mbtag.corpus.letter_labels import folded, spell, split


@dataclass(frozen=True)
class WholeWords:
    """Labels each word with its answer, such as `hy-phen`. It is made when needed, never stored."""

    kind: ClassVar[str] = "letters"

    tagger: Labeller

    def label(self, sentences: Sentences) -> Column:
        letters = split(sentences.words.types)
        return sentences.words.retyped(spell(letters, self.tagger.label(folded(letters))).types)

    def describe(self) -> dict[str, Any]:
        return self.tagger.describe()

    def describe_word(self, word: str) -> dict[str, Any]:
        answer = self.label(Sentences.of([[word]])).tolist()[0] if word else ""
        return {"word": word, "answer": answer}

    def check(self) -> None:
        self.tagger.check()

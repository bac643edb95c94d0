"""A model as an NLTK tagger."""

from collections.abc import Iterable
from typing import Any

from mbtag.api.tagger import Tagger, load
from mbtag.base.extras import require_extra
from mbtag.base.files import PathLike
from mbtag.corpus.in_memory import Sentence, Text, checked, copied

require_extra("nltk", "the NLTK adapter")

from nltk.tag.api import TaggerI  # noqa: E402


class MemoryBasedTagger(TaggerI):
    """`accuracy`, `confusion` and the other scores are inherited."""

    def __init__(self, model: Tagger | PathLike, column: str | None = None) -> None:
        """`model` is a tagger or its file. `column` chooses, if it fills several."""
        self.tagger = model if isinstance(model, Tagger) else load(model)
        self.column = column

    @classmethod
    def train(cls, tagged_sentences: Text, **options: Any) -> "MemoryBasedTagger":
        """Learn from lists of (word, tag), with the options of `mbtag.train`."""
        from mbtag.api.train import train

        return cls(train(tagged_sentences, **options))

    def tag(self, tokens: Sentence) -> list[tuple[Any, str]]:
        tokens = checked(tokens)
        return list(zip(tokens, self.tagger.tag(tokens, self.column), strict=True))

    def tag_sents(self, sentences: Iterable[Sentence]) -> list[list[tuple[Any, str]]]:
        kept = list(map(copied, sentences))
        tagged = zip(kept, self.tagger.tag_many(kept, self.column), strict=True)
        return [list(zip(tokens, tags, strict=True)) for tokens, tags in tagged]

"""A model as a spaCy component: `nlp.add_pipe("mbtag", config={"model": "en.mbt"})`.

spaCy finds the factory by its entry point, and imports this module whenever it makes a pipeline.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

import mbtag
from mbtag.base.arrays import offsets_of
from mbtag.base.errors import ModelError, UsageError
from mbtag.base.extras import require_extra
from mbtag.base.files import PathLike
from mbtag.base.notations import CHUNK_TAG, chunk_spans
from mbtag.base.symbols import Column

require_extra("spacy", "the spaCy component")

from spacy.language import Language  # noqa: E402
from spacy.parts_of_speech import IDS  # noqa: E402
from spacy.pipeline import Sentencizer  # noqa: E402
from spacy.scorer import Scorer, get_ner_prf  # noqa: E402
from spacy.tokens import Doc, Span, Token  # noqa: E402
from spacy.training import Example  # noqa: E402
from spacy.util import minibatch  # noqa: E402

_PARAGRAPH_END = re.compile(r"\n\s*\n")
_FILE = "model.mbt"
_ATTRIBUTES = {"upos": "pos", "xpos": "tag", "feats": "morph", "lemma": "lemma"}  # by CoNLL-U field
_OF_SPACES = {"pos": "SPACE", "tag": "_SP", "morph": ""}  # as in spaCy's own pipelines


# spaCy takes these for the factory, not for each component, so they cover every kind of model.
@Language.factory(
    "mbtag",
    default_config={"model": None, "attribute": None},
    assigns=[
        "token.pos",
        "token.tag",
        "token.morph",
        "token.lemma",
        "token.head",
        "token.dep",
        "token.is_sent_start",
        "doc.ents",
    ],
    default_score_weights=dict.fromkeys(
        ("pos_acc", "tag_acc", "morph_acc", "lemma_acc", "dep_uas", "dep_las", "ents_f"), 1.0
    ),
)
def make_component(nlp: Language, name: str, model: str | None, attribute: str | None) -> Any:
    return Component(model, attribute)


class Component:
    """Fills the token attribute that fits each of the model's columns.

    `attribute` overrides that for the first: pos, tag, morph, lemma, ents, or any other name for
    `token._.NAME`. Features are read from the attributes that fit them.
    """

    def __init__(self, model: PathLike | None = None, attribute: str | None = None) -> None:
        self._path = None if model is None else Path(model).absolute()
        self._attribute = attribute
        self._tagger: mbtag.Tagger | None = None
        self._sentencizer = Sentencizer()
        # A saved pipeline still names the file, but brings its own copy. So errors wait for a use.
        if self._path is not None:
            with suppress(OSError, ModelError):
                self.tagger = mbtag.load(self._path)

    @property
    def tagger(self) -> "mbtag.Tagger":
        """The model. Assign one to use it without a file."""
        if self._tagger is None:
            if self._path is None:
                raise UsageError('the component has no model; add it with config={"model": PATH}')
            self._tagger = mbtag.load(self._path)
        return self._tagger

    @tagger.setter
    def tagger(self, tagger: "mbtag.Tagger") -> None:
        self._tagger = tagger
        # Now, since with `n_process` only other processes would come to do it.
        for attribute in self._filled():
            _declare(attribute)

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            self._annotate(batch)
            yield from batch

    def score(self, examples: Iterable[Example], **_settings: Any) -> dict[str, Any]:
        """For `nlp.evaluate`: the scores of what the model fills, under spaCy's own names."""
        examples = list(examples)
        scores: dict[str, Any] = {}
        for attribute in self._filled():
            if attribute == "ents":
                scores |= get_ner_prf(examples)
            elif attribute == "morph":
                scores |= Scorer.score_token_attr(examples, "morph", getter=_morph_key)
                scores |= Scorer.score_token_attr_per_feat(examples, "morph", getter=_morph_key)
            elif attribute == "dep":
                scores |= Scorer.score_deps(examples, "dep", getter=_relation, ignore_labels=())
                scores |= Scorer.score_spans(examples, "sents", has_annotation=_has_sentences)
            elif attribute in _ATTRIBUTES.values():
                scores |= Scorer.score_token_attr(examples, attribute)
        return scores

    def to_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        self.tagger.save(Path(path, _FILE))

    def from_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> "Component":
        self.tagger = mbtag.load(Path(path, _FILE))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return self.tagger.to_bytes()

    def from_bytes(self, content: bytes, *, exclude: Iterable[str] = ()) -> "Component":
        self.tagger = mbtag.Tagger.from_bytes(content)
        return self

    def _filled(self) -> list[str]:
        fields = self.tagger.model.fields[: -2 if self._parses() else None]
        attributes = [
            (number == 0 and self._attribute) or _attribute_for(place)
            for number, field in enumerate(fields)
            for place in field.conllu.split("+")
        ]
        return [*attributes, "dep"] if self._parses() else attributes

    def _parses(self) -> bool:
        """If so, the model's last two columns are the heads and the relations."""
        return self.tagger.model.outputs[-1].labeller.kind == "dependencies"

    def _annotate(self, docs: list[Doc]) -> None:
        from mbtag.corpus.formats.conllu.fields import parts_of

        model = self.tagger.model
        sentences = [sentence for doc in docs for sentence in self._sentences(doc) if sentence]
        tokens = list(chain.from_iterable(sentences))
        features = [field.conllu for field in model.features]
        columns = self.tagger.annotate([_cells(t, features) for t in one] for one in sentences)
        filled = list(columns.values())
        if self._parses():
            *filled, heads, relations = filled
            _set_trees(docs, sentences, heads, relations)
        for number, tagged in enumerate(filled):
            tags = Column.of(chain.from_iterable(tagged))
            if number == 0 and self._attribute:
                parts = {self._attribute: tags}
            else:
                place = model.fields[number].conllu
                parts = {_attribute_for(name): part for name, part in parts_of(place, tags)}
            for attribute, values in parts.items():
                if attribute == "ents":
                    _mark_entities(docs, sentences, values)
                else:
                    _fill(docs, tokens, attribute, values.tolist())

    def _sentences(self, doc: Doc) -> list[list[Token]]:
        """Without whitespace, which no corpus has. Boundaries are guessed if none are set."""
        if doc.has_annotation("SENT_START"):
            starts = [token.is_sent_start for token in doc]
        elif self._parses() and self.tagger.model.tokeniser is not None:
            starts = _learnt_starts(self.tagger, doc)
        else:
            starts = self._sentencizer.predict([doc])[0]
        sentences: list[list[Token]] = [[]]
        for token, is_start in zip(doc, starts, strict=True):
            if is_start:
                sentences.append([])
            if not token.is_space:
                sentences[-1].append(token)
        return sentences


def _attribute_for(place: str) -> str:
    return _ATTRIBUTES.get(place) or f"mbtag_{place.lower()}"


def _morph_key(token: Token, _attribute: str) -> int:
    return token.morph.key  # type: ignore[attr-defined]  # spaCy's stubs lack it


def _declare(attribute: str) -> None:
    if attribute not in (*_ATTRIBUTES.values(), "dep", "ents") and not Token.has_extension(
        attribute
    ):
        Token.set_extension(attribute, default=None)


def _cells(token: Token, features: list[str]) -> str | list[str]:
    if not features:
        return token.text
    values = ("+".join(_value(token, name) for name in place.split("+")) for place in features)
    return [token.text, *values]


def _value(token: Token, place: str) -> str:
    attribute = _attribute_for(place)
    if attribute == "morph":
        value = (str(token.morph) or "_") if token.has_morph() else None
    elif place in _ATTRIBUTES:
        value = getattr(token, f"{attribute}_")
    else:
        value = token._.get(attribute) if Token.has_extension(attribute) else None
    if not value:
        raise UsageError(
            f"the model reads the {attribute} of each token, and {token.text!r} has none; "
            "add a component that fills it before this one"
        )
    return value


def _fill(docs: list[Doc], tokens: list[Token], attribute: str, values: list[str]) -> None:
    if attribute not in _ATTRIBUTES.values():
        _declare(attribute)
        for token, value in zip(tokens, values, strict=True):
            token._.set(attribute, value)
        return
    if attribute == "pos" and (unknown := set(values) - IDS.keys()):
        raise UsageError(
            f"spaCy's pos takes Universal tags only, found {min(unknown)!r}; "
            'add the component with "attribute": "tag" in its config'
        )
    spaces = [token for doc in docs for token in doc if token.is_space]
    values = values + [_OF_SPACES.get(attribute, token.text) for token in spaces]
    for token, value in zip(tokens + spaces, values, strict=True):
        if attribute == "morph":
            token.set_morph(value)  # type: ignore[attr-defined]
        else:
            setattr(token, f"{attribute}_", value)


def _learnt_starts(tagger: "mbtag.Tagger", doc: Doc) -> list[Any]:
    """For each token, whether the model's own tokeniser begins a sentence with it.

    Places are counted in characters that are no spaces, since it may divide words otherwise.
    """
    from mbtag.corpus.formats.raw import tokeniser_for

    words = ["".join(token.text.split()) for token in doc]
    paragraphs = (" ".join(part.split()) for part in _PARAGRAPH_END.split(doc.text))
    text = "".join(f"{paragraph}\n" for paragraph in paragraphs if paragraph).encode()
    if not text:
        return [False] * len(doc)
    data = np.frombuffer(text, np.uint8)
    division = tokeniser_for(tagger.model.request())(data)
    solid = offsets_of((data != ord(" ")) & (data != ord("\n")))
    ends = set(solid[division.ends[division.closes]].tolist())
    places = offsets_of([len(word.encode()) for word in words]).tolist()
    return [bool(word) and place in ends for word, place in zip(words, places, strict=False)]


def _set_trees(
    docs: list[Doc],
    sentences: list[list[Token]],
    heads: list[list[str]],
    relations: list[list[str]],
) -> None:
    """spaCy then takes its sentences from the trees. Whitespace hangs on the word before it."""
    arcs: dict[int, dict[int, tuple[int, str]]] = {id(doc): {} for doc in docs}
    for tokens, numbers, names in zip(sentences, heads, relations, strict=True):
        for token, number, name in zip(tokens, map(int, numbers), names, strict=True):
            arc = (tokens[number - 1].i, name) if number else (token.i, "ROOT")
            arcs[id(token.doc)][token.i] = arc
    for doc in filter(len, docs):
        own, rows = arcs[id(doc)], []
        word = min(own, default=0)
        for i in range(len(doc)):
            word = i if i in own else word
            head, name = own.get(i, (word, "dep" if word != i else "ROOT"))
            rows.append(((head - i) % 2**64, doc.vocab.strings.add(name)))
        array: Any = np.array(rows, np.uint64)
        doc.from_array(["HEAD", "DEP"], array)


def _relation(token: Token, _attribute: str) -> str:
    return token.dep_.lower()  # a treebank's root is spaCy's ROOT


def _has_sentences(doc: Doc) -> bool:
    return doc.has_annotation("SENT_START")


def _mark_entities(docs: list[Doc], sentences: list[list[Token]], tags: Column) -> None:
    for tag in tags.types.tolist():
        if tag != "O" and not CHUNK_TAG.fullmatch(tag):
            raise UsageError(f"ents needs a model of BIO tags, found {tag!r}")
    tokens = list(chain.from_iterable(sentences))
    names, spans = chunk_spans(tags.normalized(), offsets_of(list(map(len, sentences))))
    found: dict[int, list[Span]] = {id(doc): [] for doc in docs}
    for first, last, kind in zip(*(array.tolist() for array in spans), strict=True):
        doc, label = tokens[first].doc, names[kind] or "ENTITY"
        found[id(doc)].append(Span(doc, tokens[first].i, tokens[last].i + 1, label))
    for doc in docs:
        doc.ents = found[id(doc)]

"""Count each word's contexts. Their PMI gives its vector, and their significance explains it."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from mbtag.base.arrays import I32, F32x2, offsets_of
from mbtag.base.parallel import parallel_map
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols, distinct
from mbtag.discovery import pos as word_classes
from mbtag.discovery.meaning.contexts import in_bytes
from mbtag.discovery.meaning.vectors import VectorWords
from mbtag.discovery.pos.tagger import PosTagger
from mbtag.discovery.text import RawText
from mbtag.discovery.thesaurus.model import Thesaurus
from mbtag.features.attributes import form_of
from mbtag.graphs.cooccurrence import significant
from mbtag.graphs.counting import add_up, count_neighbours, count_pairs, shifted
from mbtag.graphs.embedding import positive_pmi, reduced
from mbtag.graphs.graph import Graph, Sparse
from mbtag.graphs.similarity import unit_rows

_DIMENSIONS = 160
_POWER = 0.75  # of the singular values; at 1, grammar outweighs meaning
_N_TOPICS = 96  # further dimensions
# Without these two weights, a German noun is nearest to any other nouns of its gender.
_TOPIC_WEIGHT = 0.7
_COMMON_WEIGHT = 0.6  # of a context that is made of common words
_N_COMMON = 150
_N_CONTEXTS = 100  # of each kind, kept for a word
_TOKENS_FOR_CLASSES = 300_000  # they only sort neighbours, so a sample will do


def induce(
    text: RawText, seed: int, pos: PosTagger | None, base_forms: Mapping[str, str]
) -> Thesaurus:
    from scipy.sparse import hstack

    forms = text.lowered().words
    bases = Column.of(base_forms.get(form, form) for form in forms.tolist()) if base_forms else None
    lexicon = VectorWords.of(text if bases is None else text.lowered().with_forms(bases)[0])
    keys = forms if bases is None else form_of(bases.types, "lower").take(bases.ids)
    entries = Index.of(lexicon.text.words).find(keys)
    known = np.flatnonzero(entries != MISSING)
    words, counts = lexicon.spellings(text), _count_contexts(lexicon)
    strongest = parallel_map(_strongest, counts)
    return Thesaurus(
        forms=forms.take(known),
        entries=entries[known],
        words=words,
        frequencies=lexicon.text.frequencies,
        content=lexicon.content,
        word_classes=_classes_of(words, pos or word_classes.discover(_sample(text), seed=seed)),
        vectors=in_bytes(_vectors(lexicon, counts, lexicon.topics(_N_TOPICS, seed), seed)),
        contexts=Graph.of(hstack(strongest, format="csr")),
    )


def vectors_and_topics(
    lexicon: VectorWords, thesaurus: Thesaurus | None, seed: int
) -> tuple[F32x2, F32x2]:
    """The words' vectors in a thesaurus, zero if it lacks them, or else as it would learn them."""
    topics = lexicon.topics(_N_TOPICS, seed)
    if thesaurus is None:
        return _vectors(lexicon, _count_contexts(lexicon), topics, seed), topics
    found = thesaurus.find(distinct(lexicon.text.words))
    vectors = thesaurus.unit_vectors[found]
    vectors[found == MISSING] = 0
    return vectors, topics


def _count_contexts(lexicon: VectorWords) -> list[Sparse]:
    """`counts[word, other word]` for each of the model's `CONTEXTS`."""
    next_to, next_but_one = (
        add_up(partial(count_neighbours, offset=offset), lexicon.text) for offset in (1, 2)
    )
    near = add_up(partial(_count_near, n_common=lexicon.n_common), lexicon.text)
    return [next_to.T.tocsr(), next_to, next_but_one.T.tocsr(), next_but_one, near + near.T]


def _strongest(counts: Sparse) -> Sparse:
    return significant(counts).strongest(_N_CONTEXTS).matrix(counts.shape[1])


def _vectors(lexicon: VectorWords, counts: list[Sparse], topics: F32x2, seed: int) -> F32x2:
    from scipy.sparse import hstack

    *by_place, near = parallel_map(positive_pmi, counts)
    for pmi in by_place:
        pmi.data[pmi.indices < _N_COMMON] *= _COMMON_WEIGHT
    frames = positive_pmi(add_up(_count_frames, lexicon.text)) * np.float32(_COMMON_WEIGHT)
    roles = reduced(hstack([*by_place, near, frames], format="csr"), _DIMENSIONS, seed, _POWER)
    return unit_rows(np.hstack([lexicon.centred(roles), _TOPIC_WEIGHT * topics]))


def _count_near(batch: Sentences, n_common: int) -> Sparse:
    """Neighbours once the commonest words are taken out, such as a verb and its object."""
    ids, types = batch.words
    kept = ids >= n_common
    return count_neighbours(Sentences(offsets_of(kept)[batch.offsets], Column(ids[kept], types)))


def _count_frames(batch: Sentences) -> Sparse:
    """A frame is the pair of words on both sides. All but the commonest count as one word."""
    ids, other, boundary = batch.words.ids, _N_COMMON, _N_COMMON + 1
    common = np.where((ids != MISSING) & (ids < _N_COMMON), ids, np.int32(other))
    left, right = (shifted(common, batch.offsets, offset, boundary) for offset in (-1, 1))
    shape = batch.words.types.size, (boundary + 1) ** 2
    return count_pairs(ids, left * (boundary + 1) + right, shape)


def _sample(text: RawText) -> RawText:
    step = text.whole.n_tokens // _TOKENS_FOR_CLASSES + 1
    return RawText.read([text.whole.take(np.arange(0, text.whole.n_sentences, step))])


def _classes_of(words: Symbols, pos: PosTagger) -> I32:
    """Each word's commonest class. A word that the tagger lacks is tagged on its own."""
    alone = Sentences(np.arange(words.size + 1), distinct(words))
    listed, classes = pos.word_list()
    found = Index.of(listed).find(words)
    return np.where(found == MISSING, pos.label(alone).ids, classes.ids[found]).astype(np.int32)

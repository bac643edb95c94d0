"""Why a forest and an encoder chose a tag: the share of each, and then the forest's own reasons."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from mbtag.base.arrays import Array
from mbtag.base.parallel import slices
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column
from mbtag.tagging.encoder.mixing import N_CANDIDATES, VoterShares
from mbtag.tagging.encoder.tagger import EncoderTagger
from mbtag.tagging.explanation import Question, Report, StoredCases, TrainingText, TreeView
from mbtag.tagging.forest import explanation as of_forest
from mbtag.tagging.protocol import Ranking

_NEIGHBOURS = 20
_TOKENS_AT_ONCE = 10_000


def explain(tagger: EncoderTagger, question: Question) -> Report:
    forest: Any = tagger.forest
    ranking = forest.rank(question.sentence, N_CANDIDATES)
    found = next(tagger.evidence(question.sentence, ranking), None)
    facts: Report = {"name": tagger.encoder.name, "used": found is not None}
    if found is None:
        return of_forest.explain(forest, question) | {"encoder": facts}
    evidence = found[1].take(np.array([question.token]))
    pair = _winner_and_rival(tagger, tagger.mixture.rank(evidence), question.versus)
    facts |= _shares(tagger, question, Ranking(*(a[[question.token]] for a in ranking)), pair)
    if question.training:
        facts["neighbours"] = _neighbours(tagger, question, question.training)
    winner, rival = map(tagger.tags.at, pair)
    versus = rival if ranking.tags[question.token, 0] == pair[0] else winner
    return {
        "method": "encoder",
        "winner": winner,
        "rival": rival,
        "margin": facts["margin"] + facts["forest_margin"],
        "encoder": facts,
        "forest": of_forest.explain(forest, question._replace(versus=versus)),
    }


def _winner_and_rival(tagger: EncoderTagger, mixed: Ranking, versus: str | None) -> list[int]:
    winner, *others = mixed.tags[0][mixed.tags[0] != MISSING].tolist()
    if versus not in (None, tagger.tags.at(winner)):
        return [winner, tagger.tags.tolist().index(versus)]
    return [winner, *others, winner][:2]


def _shares(tagger: EncoderTagger, question: Question, forest: Ranking, pair: list[int]) -> Report:
    """What each voter says of two tags. `forest` is its ranking for the token alone."""
    sentence = question.sentence
    inputs = tagger.heads.inputs(sentence, tagger.encoder.vectors(sentence))
    scores = tagger.heads.log_probabilities(inputs)[[question.token]]
    shares = [forest.probabilities[forest.tags == tag].sum() for tag in pair]
    two = Ranking(np.array([pair], np.int32), np.array([shares], np.float32))
    evidence = VoterShares.of(two, scores, tagger.tags.size)
    by_forest, by_heads = (float(p[0, 0] - p[0, 1]) for p in tagger.mixture.points(evidence))
    names = [tagger.tags.at(tag) for tag in pair]
    return {
        "margin": by_heads,
        "probabilities": dict(zip(names, evidence.heads[0, :2].tolist(), strict=True)),
        "forest_margin": by_forest,
        "forest_probabilities": dict(zip(names, evidence.forest[0, :2].tolist(), strict=True)),
    }


def _neighbours(tagger: EncoderTagger, question: Question, training: TrainingText) -> list[Report]:
    """The tagged tokens whose standardised vectors have the greatest cosine with the token's."""

    def directions(vectors: Array) -> Array:
        vectors = (vectors - tagger.heads.means) / tagger.heads.scales
        return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)

    own = directions(tagger.encoder.vectors(question.sentence)[question.token])
    vectors = tagger.recipe.setup.vectors(training.sentences)
    parts = slices(len(vectors), _TOKENS_AT_ONCE)
    cosines = np.concatenate([directions(vectors[part]) @ own for part in parts])
    tokens = np.flatnonzero(training.tags.ids != MISSING)
    tokens = tokens[np.argsort(-cosines[tokens], kind="stable")[:_NEIGHBOURS]]
    return [
        {"similarity": float(cosines[token]), "tag": tag, **training.quote(token)}
        for token, tag in zip(tokens.tolist(), training.tags.take(tokens).tolist(), strict=True)
    ]


def lines(report: Report, top: int) -> Iterator[str]:
    facts, winner, rival = report["encoder"], report["winner"], report["rival"]
    if not facts["used"]:
        yield "The encoder was skipped, since it would add little to this sentence."
        yield from of_forest.lines(report, top)
        return
    yield f"{winner} beat {rival} by {report['margin']:.2f} points."
    for voter, prefix in (("the encoder", ""), ("the forest", "forest_")):
        shares = facts[f"{prefix}probabilities"]
        verdict = f"gives {winner} {shares[winner]:.1%} and {rival} {shares[rival]:.1%}"
        yield f"{facts[f'{prefix}margin']:+7.2f}  {voter} {verdict}"
    if "neighbours" in facts:
        yield ""
        yield "To the encoder, these training examples are the most similar:"
        for one in facts["neighbours"][:top]:
            yield "{similarity:7.2f}  {file}:{line}: {context}  ({tag})".format(**one)
    yield ""
    yield "In the forest alone:"
    yield from of_forest.lines(report["forest"], top)


def stored_cases(tagger: Any, sentences: Sentences, tags: Column) -> Mapping[Any, StoredCases]:
    return of_forest.stored_cases(tagger.forest, sentences, tags)


def tree(tagger: Any, name: str) -> TreeView:
    return of_forest.tree(tagger.forest, name)

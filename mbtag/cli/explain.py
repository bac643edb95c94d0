"""`mbtag explain`."""

from collections.abc import Iterator
from typing import Any

import click

from mbtag.base.progress import notify
from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json

_MAX_TOKENS = 20

Report = dict[str, Any]


def _place(_context: Any, _option: Any, text: str | None) -> tuple[str, int | None]:
    if text is None:
        return "-", None
    path, _, line = text.removesuffix(":").rpartition(":")
    if not path or not line.isdecimal():
        raise click.BadParameter("expected FILE:LINE, such as train.conllu:120")
    return path, int(line)


@click.command("explain")
@click.argument("model")
@click.argument("sentence", nargs=-1)
@click.option("--word", metavar="WORD", help="The word to explain. By default the least sure one.")
@options.count_option("--position", "The number of that word, from 1.")
@click.option("--at", metavar="FILE:LINE", callback=_place, help="Take the sentence from a file.")
@click.option("--versus", metavar="TAG", help="Why not this tag? By default the runner-up.")
@click.option(
    "--corpus",
    metavar="FILE",
    multiple=True,
    help="The training corpus, to quote from. May be repeated.",
)
@options.count_option("--top", "Print N patterns or neighbours. JSON has all.", 6)
@click.option("--column", metavar="C", help="Which column, if the model fills several.")
@options.features_option
@options.input_options
@options.json_option
def command(
    model: str, sentence: tuple[str, ...], word: str | None, position: int | None,
    at: tuple[str, int | None], versus: str | None, corpus: tuple[str, ...], top: int,
    column: str | None, features: tuple[str, ...], format: str | None, encoding: str | None,
    as_json: bool,
) -> None:  # fmt: skip
    """Show why a model gives a word its tag.

    Without a SENTENCE or --at, standard input is read.

    \b
    mbtag explain en.mbt "We book a table ." --word book
    mbtag explain en.mbt --at test.conllu:120 --corpus train.conllu
    """
    from mbtag.corpus.reading import read_corpus
    from mbtag.models import load_model
    from mbtag.workbench.concordance import visible
    from mbtag.workbench.explain import Explainer
    from mbtag.workbench.locate import find_tokens, read_argument

    (path, line), loaded = at, load_model(model)
    if sentence and line is not None:
        raise click.UsageError("Give either a SENTENCE or --at.")
    if sentence and loaded.features:
        raise click.UsageError("This model reads further columns; use standard input or --at.")
    explainer = Explainer(loaded, corpus, encoding, column)
    if sentence:
        text = read_argument(" ".join(sentence), loaded.request(format))
    else:
        text = read_corpus([path], loaded.request(format, encoding, features))
    text = text._replace(sentences=explainer.with_earlier_columns(text.sentences))
    tokens = find_tokens(text, explainer.tagger, word, position, line).tolist()
    reports = [explainer.explain(text, token, versus) for token in tokens[:_MAX_TOKENS]]
    if as_json:
        print_json(reports)
    else:
        click.echo("\n\n".join("\n".join(map(visible, _lines(one, top))) for one in reports))
    if len(tokens) > _MAX_TOKENS:
        notify(f"explained the first {_MAX_TOKENS} of {len(tokens):,} tokens; pick one with --at")
    if explainer.corpus_differs:
        notify("the corpus is not quite what the model was trained on, so its counts differ")


def _lines(report: Report, top: int) -> Iterator[str]:
    listed = [
        one for i, one in enumerate(report["candidates"]) if i < 2 or one["probability"] > 1e-3
    ]
    yield report["context"]
    yield "Tags:    " + ", ".join("{tag} {probability:.1%}".format(**one) for one in listed)
    yield f"Lexicon: {_counts(report['lexicon']) or 'the word is not in the training corpus'}"
    yield ""
    if report["winner"] == report["rival"] and report["method"] == "forest":
        yield "The model knows no other tag."
    elif report["method"] == "forest":
        yield from _of_forest(report, top)
    else:
        yield from _of_neighbours(report, top) if report["neighbours"] else _of_path(report)
    if report["remembered"]:
        yield f"A reminder from the training corpus has the last word, and gives {report['tag']}."
    elif report["winner"] != report["tag"]:
        yield f"After all passes and rules, the answer is {report['tag']}."


def _of_forest(report: Report, top: int) -> Iterator[str]:
    pair = winner, rival = report["winner"], report["rival"]
    yield f"{winner} beat {rival} by {report['margin']:.2f} points in pass {report['pass']}."
    yield f"A plus is for {winner} and a minus for {rival}."
    patterns = _distinct(report["patterns"], pair)
    for pattern in sorted(patterns[:top], key=lambda pattern: -pattern["margin"]):
        yield f"{pattern['margin']:+7.2f}  {pattern['pattern']}"
        yield f"{'':11}{pattern['support']}"
        yield from _examples(pattern, 11)
    if rest := patterns[top:]:
        yield f"{sum(one['margin'] for one in rest):+7.2f}  {len(rest)} weaker patterns together"
    if bonus := report["lexicon_bonuses"][winner] - report["lexicon_bonuses"][rival]:
        yield f"{bonus:+7.2f}  your lexicon lists only one of the two"
    prior = report["priors"][winner] - report["priors"][rival]
    yield f"{prior:+7.2f}  the head start of either tag on words that are {report['word_group']}"


def _distinct(patterns: list[Report], pair: tuple[str, str]) -> list[Report]:
    """Those with a say, strongest first. What two trees reach by the same cases is shown once."""
    merged: dict[tuple[str, str], Report] = {}
    for pattern in patterns:
        among = " among hard or rare cases" * (pattern["pass"] > 1)
        among = " among rare words" if pattern["rare_words_only"] else among
        support = _counts(pattern["counts"], pair) + among
        fresh = pattern | {"support": support, "margin": 0.0}
        merged.setdefault((pattern["pattern"], support), fresh)["margin"] += pattern["margin"]
    voting = (pattern for pattern in merged.values() if pattern["margin"])
    return sorted(voting, key=lambda pattern: -abs(pattern["margin"]))


def _of_path(report: Report) -> Iterator[str]:
    yield "The tree for {case_base} matched this far, and the last counts decided:".format(**report)
    for step in report["path"]:
        yield f"  {step['step']}"
        yield f"{'':6}{_counts(step['counts'], (report['winner'], report['rival']))}"
    yield from _examples(report["path"][-1], 6)


def _of_neighbours(report: Report, top: int) -> Iterator[str]:
    votes = ", ".join(f"{tag} {amount:.4g}" for tag, amount in report["scores"].items())
    yield f"The nearest cases among {report['case_base']} voted {votes}{', a tie' * report['tie']}:"
    for neighbour in report["neighbours"][:top]:
        how = f"alike, but {neighbour['differs']}" if neighbour["differs"] else "just the same"
        yield f"  {_counts(neighbour['counts'])} at distance {neighbour['distance']:.3f}: {how}"
        yield from _examples(neighbour, 6)
    if rest := report["neighbours"][top:]:
        yield f"  and {len(rest):,} more"


def _counts(counts: dict[str, int], tags: tuple[str, ...] = ()) -> str:
    """Those of `tags`, or else of the commonest, and then the rest as one number."""
    shown = {tag: counts.get(tag, 0) for tag in tags or list(counts)[:4]}
    rest = sum(counts.values()) - sum(shown.values())
    return ", ".join(
        [*(f"{n:,}× {tag}" for tag, n in shown.items()), *[f"{rest:,}× other"] * (rest > 0)]
    )


def _examples(pattern: Report, indent: int) -> Iterator[str]:
    firsts = {example["tag"]: example for example in reversed(pattern.get("examples", []))}
    for example in reversed(firsts.values()):
        yield " " * indent + "{file}:{line}: {context}  ({tag})".format(**example)

"""`mbtag train`."""

from typing import Any

import click

from mbtag.base.progress import notify
from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json


class _WithPatternHelp(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from mbtag.tagging.pattern.recipe import LEARNER_HELP, PATTERN_HELP

        for title, text in (("Patterns", PATTERN_HELP), ("Learners", LEARNER_HELP)):
            with formatter.section(title):
                formatter.write_text(text)


@click.command("train", cls=_WithPatternHelp)
@click.argument("corpus", nargs=-1)
@options.model_output_option
@click.option("--recipe", metavar="NAME", help="forest (the default), igtree, mbt, frog or a file.")
@options.column_option
@options.features_option
@click.option("--lexicon", metavar="FILE", help="Words with their possible tags, a word a line.")
@click.option("--raw", metavar="TEXT", multiple=True, help="Untagged text to learn classes from.")
@click.option(
    "--clusters",
    metavar="FILE",
    multiple=True,
    help="Word classes: a model from `mbtag discover pos`, or a file of Brown clusters.",
)
@click.option("--no-tokeniser", is_flag=True, help="Do not learn to split raw text from CoNLL-U.")
@options.seed_option
@options.format_option
@options.encoding_option
@options.json_option
@click.option("-p", "--known", metavar="PATTERN", help="Features of known words, such as ddfa.")
@click.option("-P", "--unknown", metavar="PATTERN", help="Those of unknown words: dFapsss.")
@click.option(
    "--ambiguity-percent",
    type=click.FloatRange(0, 100),
    metavar="N",
    help="A word's ambiguity class has its tags with at least this share.",
)
@click.option(
    "--frequent-words",
    type=click.IntRange(0),
    metavar="N",
    help="This many of the commonest words are features themselves.",
)
@click.option(
    "--rare-frequency",
    type=click.IntRange(0),
    metavar="N",
    help="Words seen at most this often stand in for unknown ones.",
)
@click.option("--known-learner", metavar="LEARNER", help="The learner for known words.")
@click.option("--unknown-learner", metavar="LEARNER", help="The learner for unknown words.")
@click.option("--beam", type=click.IntRange(1), metavar="N", help="Keep N tag sequences alive.")
def command(
    corpus: tuple[str, ...],
    output: str,
    recipe: str | None,
    column: str | None,
    features: tuple[str, ...],
    lexicon: str | None,
    raw: tuple[str, ...],
    clusters: tuple[str, ...],
    no_tokeniser: bool,
    seed: int,
    format: str | None,
    encoding: str | None,
    as_json: bool,
    **pattern_settings: Any,
) -> None:
    """Make a tagger from a tagged corpus.

    The options from -p on change the recipes igtree, mbt and frog. Without --recipe they start
    from igtree.

    \b
    mbtag train train.conllu -o en.mbt
    mbtag train chunks.tsv --column 3 --features 2 -o chunk.mbt
    mbtag train train.conllu --column upos,xpos,feats,lemma -o treebank.mbt
    mbtag train hyphenated.tsv --format letters -o hyphens.mbt
    """
    from mbtag.api.public import train

    others = filter(None, (recipe, lexicon, *raw, *clusters))
    options.check_output(output, [*(corpus or ["-"]), *others])
    model = train(
        corpus or ["-"],
        recipe=recipe,
        column=column,
        features=features,
        lexicon=lexicon,
        raw=raw,
        clusters=clusters,
        seed=seed,
        format=format,
        encoding=encoding,
        tokeniser=not no_tokeniser,
        **pattern_settings,
    ).model
    model.save(output)
    if as_json:
        print_json({"model": output, **model.training})
        return
    learnt = "{tags:,} lemmas" if model.labeller.kind == "lemmas" else "{tags:,} tags"
    if len(model.outputs) > 1:
        learnt = "the columns " + ", ".join(field.name for field, _ in model.outputs)
    summary = learnt + " from {tokens:,} tokens in {sentences:,} sentences"
    if model.format == "letters":
        summary = learnt + " from {tokens:,} letters in {sentences:,} words"
    if model.training["missing_tags"]:
        summary += " (the tag was missing on {missing_tags:,})"
    notify(f"learnt {summary.format(**model.training)}; wrote {output}")

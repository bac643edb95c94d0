"""`mbtag train`."""

from typing import Any

import click

from mbtag.base.progress import notify
from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json


class _WithPatternHelp(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from mbtag.api.train import help_on_settings

        for title, text in help_on_settings().items():
            with formatter.section(title):
                formatter.write_text(text)


@click.command("train", cls=_WithPatternHelp)
@click.argument("corpus", nargs=-1)
@options.model_output_option
@options.recipe_option
@options.columns_option
@options.features_option
@options.evidence_options
@click.option(
    "--raw",
    metavar="TEXT",
    multiple=True,
    help="Untagged text to learn classes from, or for --teacher to label. May be repeated.",
)
@click.option(
    "--teacher", metavar="MODEL", help="Also learn from the tags that this model gives --raw."
)
@click.option(
    "--spelling", metavar="FILE", help="Letters that stand for each other, such as u and v."
)
@options.encoder_option
@options.encoder_loss_option
@click.option(
    "--base",
    metavar="MODEL",
    help="Adapt this model to the corpus, which may have other tags or conventions.",
)
@click.option("--no-tokeniser", is_flag=True, help="Do not learn to split raw text.")
@options.seed_option
@options.input_options
@options.json_option
@click.option("-p", "--known", metavar="PATTERN", help="Features of known words, such as ddfa.")
@click.option(
    "-P", "--unknown", metavar="PATTERN", help="Features of unknown words, such as dFapsss."
)
@options.number_option(
    "--ambiguity-percent",
    "A word's ambiguity class has its tags with at least this share, in percent.",
    click.FloatRange(0, 100),
)
@options.count_option(
    "--frequent-words", "This many of the commonest words are features themselves.", minimum=0
)
@options.count_option(
    "--rare-frequency", "Words seen at most this often stand in for unknown ones.", minimum=0
)
@click.option("--known-learner", metavar="LEARNER", help="The learner for known words.")
@click.option("--unknown-learner", metavar="LEARNER", help="The learner for unknown words.")
@options.count_option("--beam", "Keep N tag sequences alive.")
def command(
    corpus: tuple[str, ...], output: str, no_tokeniser: bool, as_json: bool, **given: Any
) -> None:
    """Make a tagger from a tagged corpus.

    --ambiguity-percent and --rare-frequency change any recipe. The other options from -p on
    belong to the recipes igtree, mbt and frog, and by default choose igtree.

    \b
    mbtag train train.conllu -o en.mbt
    mbtag train chunks.tsv --column 3 --features 2 -o chunk.mbt
    mbtag train train.conllu --column all -o treebank.mbt
    mbtag train hyphenated.tsv --format letters -o hyphens.mbt
    """
    from mbtag.api.train import summary_of, train_to_file

    model = train_to_file(corpus or ["-"], output, tokeniser=not no_tokeniser, **given)
    if as_json:
        print_json({"model": output, **model.training})
    else:
        notify(f"learnt {summary_of(model)}; wrote {output}")

"""Options that several commands share, so that they are spelled and explained once."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import click

from mbtag.api.files import FORMATS
from mbtag.api.files import open_output as open_output
from mbtag.base.overwriting import check_output as check_output

Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    """Several options as one, in this order."""

    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


class _Number(click.Option):
    """Its range is left to the error message, since most are only there to stop nonsense."""

    def get_help_extra(self, ctx: click.Context) -> Any:
        return {name: text for name, text in super().get_help_extra(ctx).items() if name != "range"}


def count_option(
    flag: str, help: str, default: int | None = None, minimum: int = 1, maximum: int | None = None
) -> Decorator:
    """A whole number. If the default depends on other things, `help` should say "By default"."""
    kind = click.IntRange(minimum, maximum)
    return click.option(
        flag, cls=_Number, type=kind, default=default, show_default=True, metavar="N", help=help
    )


def number_option(flag: str, help: str, kind: click.ParamType = click.FLOAT) -> Decorator:
    def finite(_context: Any, _option: Any, value: float | None) -> float | None:
        if value is not None and not math.isfinite(value):
            raise click.BadParameter(f"expected a number, found {value}")
        return value

    return click.option(flag, cls=_Number, type=kind, callback=finite, metavar="X", help=help)


def _split(_context: Any, _option: Any, names: str | None) -> tuple[str, ...]:
    return tuple(name.strip() for name in names.split(",")) if names else ()


encoding_option = click.option(
    "--encoding", metavar="NAME", help="Encoding of the input, if not UTF-8. Output is UTF-8."
)
# After --encoding, each is a field of `ReaderOptions` in corpus/request.py.
input_options = together(
    click.option(
        "--format",
        type=click.Choice(list(FORMATS)),
        help="Format of the input. By default it follows from name and content.",
    ),
    encoding_option,
    click.option("--word-column", metavar="C", help="Name or number of the column with the words."),
    click.option(
        "--sentence-column", metavar="C", help="Name or number of the column with sentence ids."
    ),
    click.option(
        "--tag-separator", metavar="S", help="What joins word and tag in text, such as _ in owl_NN."
    ),
    click.option("--skip-elements", metavar="E,...", help="More XML elements to leave alone."),
    click.option(
        "--tag-elements", metavar="E,...", help="Skipped XML elements to read, such as note,stage."
    ),
    click.option(
        "--break-elements",
        metavar="E,...",
        help="More XML elements that end a sentence, such as l.",
    ),
    click.option(
        "--sentence-per-line", is_flag=True, help="Read raw text, of which each line is a sentence."
    ),
    click.option(
        "--abbreviations",
        metavar="FILE",
        help="Words whose full stop ends no sentence, one a line.",
    ),
)
offsets_option = click.option(
    "--offsets", is_flag=True, help="Read raw text, and give each token's range in characters."
)
_COLUMNS = "upos, xpos, feats, upos+feats, lemma, misc:Key, a name in the file or a number from 1"
column_option = click.option("--column", metavar="C", help=f"Where the tags are: {_COLUMNS}.")
columns_option = click.option(
    "--column",
    metavar="C,...",
    help=f"Where the tags are: {_COLUMNS}. Name several as in upos,xpos,lemma. "
    "head,deprel is a parser, and all is every filled field of CoNLL-U.",
)
tagged_column_option = click.option(
    "--tagged-column", metavar="C", help="Where the tags are in a tagged file."
)
features_option = click.option(
    "--features",
    metavar="C,...",
    callback=_split,
    help="Further input columns that the model reads, such as upos or 2,3.",
)
recipe_option = click.option(
    "--recipe", metavar="NAME", help="forest, igtree, mbt, frog or a file. By default forest."
)
evidence_options = together(
    click.option(
        "--lexicon",
        metavar="FILE",
        multiple=True,
        help="Words with their possible tags, one a line. May be repeated.",
    ),
    click.option(
        "--clusters",
        metavar="FILE",
        multiple=True,
        help="Word classes: a model from `discover pos`, or Brown clusters. May be repeated.",
    ),
)
encoder_option = click.option(
    "--encoder",
    metavar="NAME",
    help="Let a pretrained encoder vote too: a Hugging Face name or a folder.",
)
encoder_loss_option = number_option(
    "--encoder-loss",
    "Skip the encoder where the forest is sure, at a cost of at most X points of accuracy. "
    "By default 0.1, or what the model was trained with; 0 encodes all text.",
)
draw_option = click.option(
    "--draw", metavar="FILE", help="Also draw the result, as .svg, .png or .pdf."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
seed_option = count_option("--seed", "Seed for random choices.", 0, minimum=0, maximum=2**32 - 1)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Share the work among the workers of a Dask scheduler."
)
output_option = click.option(
    "-o", "--output", metavar="FILE", help="Write to this file, whole or not at all."
)
model_output_option = click.option(
    "-o", "--output", metavar="MODEL", required=True, help="The model file to write."
)


def check_model_output(output: str, inputs: Iterable[str]) -> None:
    check_output(output, inputs, "model")


def check_report_output(output: str, inputs: Iterable[str]) -> None:
    check_output(output, inputs, "report")

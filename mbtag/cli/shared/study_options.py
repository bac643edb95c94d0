"""Options of the commands that train on a corpus in order to study it, and `--report`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from mbtag.base.errors import UsageError
from mbtag.base.files import replacing
from mbtag.base.overwriting import Kind
from mbtag.base.progress import notify
from mbtag.cli.shared import options

report_option = click.option(
    "--report", "page", metavar="FILE", help="Also write a web page with charts and errors."
)
# The corpus, `--recipe`, and the keywords of `Study.read`.
training_options = options.together(
    click.argument("corpus", nargs=-1),
    options.recipe_option,
    options.column_option,
    options.features_option,
    options.evidence_options,
    options.input_options,
)


def check_outputs(
    outputs: Mapping[Kind, str | None],
    corpus: Iterable[str],
    recipe: str | None,
    reading: Mapping[str, Any],
) -> None:
    from mbtag.tagging.recipes import file_of

    others = filter(None, (file_of(recipe), *reading["lexicon"], *reading["clusters"]))
    inputs = [*(corpus or ["-"]), *others]
    for kind, output in outputs.items():
        if output:
            options.check_output(output, inputs, kind)
    named = [Path(output).resolve() for output in outputs.values() if output]
    if len(set(named)) < len(named):
        raise UsageError(f"two outputs are both named {named[0].name}; give each its own name")


def write_file(path: str, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )
    notify(f"wrote {path}")

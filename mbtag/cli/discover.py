"""`mbtag discover`. The command of a kind is made from what the kind declares."""

from typing import TYPE_CHECKING, Any

import click

from mbtag.base.overwriting import check_output
from mbtag.base.progress import notify
from mbtag.cli.shared import options
from mbtag.cli.shared.groups import LazyGroup
from mbtag.cli.shared.printing import print_json

if TYPE_CHECKING:
    from mbtag.api.discover import Option

_texts_argument = click.argument("texts", metavar="[TEXT]...", nargs=-1)
_shared_options = options.together(
    options.seed_option, options.input_options, options.scheduler_option, options.json_option
)
_using_option = click.option(
    "--using",
    metavar="MODEL",
    multiple=True,
    help="A model discovered earlier, to build on. May be repeated.",
)


class _Kinds(LazyGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        from mbtag.api.discover import PROCEDURES

        return [*PROCEDURES, "all"]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name == "all":
            return _all
        return _command_of(name) if name in self.list_commands(ctx) else None


@click.group("discover", cls=_Kinds, subcommand_metavar="KIND [TEXT]... -o MODEL")
def command() -> None:
    """Find structure in raw text, and make a model that marks it.

    No labels and no knowledge of the language are needed. `tag` applies the model, `inspect` shows
    what was found, and `eval` scores it against gold labels.

    \b
    mbtag discover pos text.txt -o classes.mbt
    mbtag tag classes.mbt new.txt
    """


def _command_of(kind: str) -> click.Command:
    from mbtag.api.discover import discover, discoverer_of

    discoverer = discoverer_of(kind)

    def run(texts: tuple[str, ...], output: str, as_json: bool, **settings: Any) -> None:
        # With a list of counts, no TEXT means no text, and not standard input.
        if not texts and settings.get("counts") is None:
            texts = ("-",)
        files = [settings[option.name] for option in discoverer.options if option.type == "file"]
        check_output(output, [*texts, *settings.get("using", ()), *filter(None, files)], "model")
        model = discover(kind, texts, **settings).model
        model.save(output)
        if as_json:
            print_json(model.describe())
        else:
            summary = discoverer.summary(model.labeller)
            notify(f"wrote {output}, with {summary}; `mbtag inspect` shows more")

    parameters = [_texts_argument, options.model_output_option, _shared_options]
    if discoverer.builds_on:
        parameters.insert(0, _using_option)
    parameters += map(_click_option, discoverer.options)
    return click.command(kind, help=discoverer.help)(options.together(*parameters)(run))


def _click_option(option: "Option") -> options.Decorator:
    flag = "--" + option.name.replace("_", "-")
    if option.type == "integer":
        return options.count_option(
            flag, option.help, option.default, option.minimum, option.maximum
        )
    if option.type == "number":
        return options.number_option(flag, option.help)
    if option.type == "choice":
        return click.option(flag, type=click.Choice(option.choices), help=option.help)
    if option.type == "folder":
        return click.option(flag, type=click.Path(file_okay=False), metavar="DIR", help=option.help)
    return click.option(flag, metavar="FILE", help=option.help)


@click.command("all")
@_texts_argument
@click.option("-o", "--output", metavar="DIR", required=True, help="The folder for the models.")
@_shared_options
def _all(texts: tuple[str, ...], output: str, as_json: bool, **settings: Any) -> None:
    """Run every kind, and write DIR/KIND.mbt for `annotate`.

    \b
    mbtag discover all text.txt -o models
    mbtag annotate models new.txt --to xml
    """
    from mbtag.api.discover import discover_all

    paths = discover_all(texts or ["-"], output, **settings)
    if as_json:
        print_json(paths)
    else:
        notify(f"wrote {len(paths)} models to {output}; apply them with `mbtag annotate`")

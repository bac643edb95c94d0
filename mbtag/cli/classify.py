"""`mbtag classify`."""

from typing import Any

import click

from mbtag.base import container
from mbtag.base.errors import UsageError
from mbtag.base.progress import notify
from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json, print_report
from mbtag.tables.classify import (
    LEARNER_HELP,
    SEPARATORS,
    Dialect,
    LabelledRows,
    Learner,
    Roles,
    classify_table,
    load_classifier,
    score_table,
    summary_of,
)

_MARKS = {**SEPARATORS, "point": "."}


def _mark_option(flag: str, names: list[str], help: str) -> Any:
    def mark_of(_context: Any, _option: Any, name: str | None) -> str | None:
        return name and _MARKS[name]

    return click.option(flag, type=click.Choice(names), callback=mark_of, help=help)


def _names_option(flag: str, help: str) -> Any:
    def names_of(_context: Any, _option: Any, values: tuple[str, ...]) -> list[str]:
        import csv  # so that a name with a comma can stand in quotes

        lines = [value.replace("\n", " ").replace("\r", " ") for value in values]
        return [name.strip() for row in csv.reader(lines, skipinitialspace=True) for name in row]

    return click.option(*flag.split(), metavar="C,...", multiple=True, callback=names_of, help=help)


_dialect_options = options.together(
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether the first row has the column names. By default it has, or as in training.",
    ),
    _mark_option(
        "--separator",
        [*SEPARATORS],
        "What parts the cells. By default it follows from the content.",
    ),
    _mark_option("--decimal", ["point", "comma"], "The decimal mark, where numbers leave doubt."),
    options.count_option(
        "--skip", "Pass over N lines above the table.", 0, minimum=0, maximum=10**6
    ),
    options.encoding_option,
)
_training_options = options.together(
    click.argument("table", default="-"),
    click.option(
        "--column", metavar="C", help="The class, by name or number. By default the last column."
    ),
    _names_option("--features", "The columns to learn from. By default all others."),
    _names_option("--ignore", "Columns to leave out."),
    _names_option("--numeric", "Columns to compare as numbers, beside those that look so."),
    _names_option("--symbolic", "Columns whose numbers are only names."),
    click.option(
        "--metric",
        "metrics",
        metavar="C=METRIC",
        multiple=True,
        help="One column's own metric. May be repeated.",
    ),
    click.option("--exemplar-weights", metavar="C", help="A column with a weight for each row."),
    click.option(
        "--learner", default="ib1", metavar="LEARNER", show_default=True, help="See below."
    ),
    _dialect_options,
    options.json_option,
)


@click.group("classify")
def command() -> None:
    """Train, apply and score a classifier on a CSV or TSV table.

    \b
    mbtag classify train plurals.csv --column plural -o plurals.mbt
    mbtag classify apply plurals.mbt new.csv --confidence
    mbtag classify eval plurals.mbt test.csv
    mbtag classify cv plurals.csv --learner "ib1 metric=mvdm k=3"
    """


@command.command(epilog=LEARNER_HELP)
@options.model_output_option
@_training_options
def train(output: str, as_json: bool, **settings: Any) -> None:
    """Learn one column of a table from the others.

    \b
    mbtag classify train plurals.csv --column plural --ignore noun -o plurals.mbt
    """
    options.check_model_output(output, [settings["table"]])
    model = _labelled_rows(**settings).train()
    container.save(model, output)
    if as_json:
        print_json(model.describe())
    else:
        notify(f"wrote {output}: {summary_of(model)}")


@command.command()
@click.argument("model")
@click.argument("table", default="-")
@click.option("--confidence", is_flag=True, help="Add the predicted class's share of the votes.")
@click.option("--distribution", is_flag=True, help="Add every class's share.")
@click.option("--distance", is_flag=True, help="Add the distance to the nearest case.")
@options.count_option(
    "--neighbours",
    "Add up to N of the training cases that voted, nearest first.",
    0,
    minimum=0,
    maximum=10**6,
)
@click.option("--verbatim", is_flag=True, help="Put no ' before a class that looks like a formula.")
@options.output_option
@_dialect_options
def apply(model: str, table: str, output: str | None, **settings: Any) -> None:
    """Copy a table, with the column `predicted` added. It needs no class column.

    \b
    mbtag classify apply plurals.mbt new.csv --confidence -o answers.csv
    """
    dialect = _dialect(settings)
    with options.open_output(output, [model, table]) as file:
        file.write(classify_table(load_classifier(model), table, dialect, **settings).data)


@command.command("eval")
@click.argument("model")
@click.argument("table", default="-")
@_dialect_options
@options.json_option
def evaluate(model: str, table: str, as_json: bool, **settings: Any) -> None:
    """Score a classifier on a table that has the right classes.

    \b
    mbtag classify eval plurals.mbt test.csv --json
    """
    print_report(score_table(load_classifier(model), table, _dialect(settings)), as_json)


@command.command(epilog=LEARNER_HELP)
@options.count_option("--folds", "Use N folds. By default 10.", minimum=2)
@click.option("--leave-one-out", is_flag=True, help="Hold out each row in turn, for ib1.")
@options.seed_option
@_training_options
def cv(folds: int | None, leave_one_out: bool, seed: int, as_json: bool, **settings: Any) -> None:
    """Score a learner on one table, by cross-validation.

    \b
    mbtag classify cv plurals.csv --learner "ib1 metric=mvdm k=3"
    mbtag classify cv plurals.csv --leave-one-out
    """
    if folds and leave_one_out:
        raise UsageError("give either --folds or --leave-one-out")
    rows = _labelled_rows(**settings)
    report = rows.leave_one_out() if leave_one_out else rows.cross_validate(folds or 10, seed)
    print_report(report, as_json)


def _dialect(settings: dict[str, Any]) -> Dialect:
    """Takes its own options out of `settings`."""
    return Dialect(**{name: settings.pop(name) for name in Dialect._fields})


def _labelled_rows(table: str, learner: str, **settings: Any) -> LabelledRows:
    dialect = _dialect(settings)
    return LabelledRows.read(table, Learner.parse(learner), Roles(**settings), dialect)

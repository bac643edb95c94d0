"""What the kinds of `mbtag discover` share. `KIND.py` defines the command `command`.

@click.command("pos")
@discovery_options
def command(job: Job, ...its own options...) -> None:
    job.save(discover(job.read(), seed=job.seed))
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

import click

from mbtag.api.discover import discovered
from mbtag.base.dask import on_cluster
from mbtag.base.progress import notify
from mbtag.base.sentences import Labeller, Sentences
from mbtag.cli.shared import options
from mbtag.cli.shared.printing import print_json
from mbtag.corpus.reading import read_batches
from mbtag.corpus.request import Request
from mbtag.discovery.cascade import built_on, procedure_of
from mbtag.discovery.text import RawText
from mbtag.models import Model

_using_option = click.option(
    "--using",
    metavar="MODEL",
    multiple=True,
    help="A model discovered earlier, to build on. May be repeated.",
)


@dataclass
class Job:
    """The options that all kinds share."""

    texts: Sequence[str]
    output: str
    seed: int
    request: Request
    as_json: bool
    earlier: Sequence[Labeller] = ()
    training: dict[str, int] = field(default_factory=dict)

    def read(self, batches: Iterable[Sentences] | None = None) -> RawText:
        """The text, from the files unless it is given, with a column for each earlier model."""
        text = RawText.read(batches or read_batches(self.texts, self.request), self.earlier)
        self.training.update(tokens=text.whole.n_tokens, sentences=text.whole.n_sentences)
        return text

    def model_of(self, kind: str) -> Any:
        """The earlier model of that kind, or None."""
        return next((model for model in reversed(self.earlier) if model.kind == kind), None)

    def save(self, labeller: Labeller, found: str = "") -> None:
        """Write the model and report it. `found` says what it holds, as in "45 classes"."""
        model = Model.of(labeller, **self.training)
        model.save(self.output)
        if self.as_json:
            print_json(model.describe())
        else:
            notify(f"wrote {self.output}{found and f', with {found}'}; `mbtag inspect` shows more")


def shared_options(output_option: options.Decorator) -> options.Decorator:
    return options.together(
        click.argument("texts", metavar="[TEXT]...", nargs=-1),
        output_option,
        options.seed_option,
        options.input_options,
        options.scheduler_option,
        options.json_option,
    )


def discovery_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the shared options to a command. It gets them as a `Job`, in its first argument."""

    @shared_options(options.model_output_option)
    @wraps(function)
    def run(
        texts: Sequence[str], output: str, seed: int, format: str | None, encoding: str | None,
        scheduler: str | None, as_json: bool, using: Sequence[str] = (), **own: Any,
    ) -> None:  # fmt: skip
        texts = texts or ["-"]
        options.check_model_output(output, [*texts, *using])
        earlier = [discovered(path) for path in using]
        with on_cluster(scheduler):
            function(Job(texts, output, seed, Request(format, encoding), as_json, earlier), **own)

    return run


def cascading_options(function: Callable[..., None]) -> Callable[..., None]:
    """`discovery_options` and `--using`, for a kind that can build on earlier models."""
    return _using_option(discovery_options(function))


def plain_command(kind: str) -> click.Command:
    """The command of a kind that has no options of its own."""
    discover = procedure_of(kind)

    @click.command(kind, help=discover.__doc__)
    @cascading_options
    def command(job: Job) -> None:
        job.save(discover(job.read(), seed=job.seed, **built_on(kind, job.earlier)))

    return command

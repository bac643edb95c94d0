"""The command line. `cli/NAME.py` defines the click command `command`, imported only when used."""

import atexit
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

import click

from mbtag.base.errors import MbtagError, UsageError
from mbtag.base.messages import message_of
from mbtag.base.progress import notify
from mbtag.base.version import __version__
from mbtag.cli.shared.groups import LazyGroup
from mbtag.cli.shared.windows import expand_wildcards, is_closed_output

_ON_WINDOWS = sys.platform == "win32"

# Every command, under its heading in the help.
SECTIONS = {
    "Start here": ("train", "tag", "eval"),
    "Models and corpora": ("inspect", "convert", "download"),
    "Improve a corpus or a tagger": ("explain", "audit", "select", "cv", "tune", "compare"),
    "Learn from raw text": ("discover", "annotate", "similar", "rename", "graph"),
    "Tables, and scripts for MBT and TiMBL": ("classify", "mbtg", "mbt", "timbl"),
}


class _Commands(LazyGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name for names in SECTIONS.values() for name in names)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return _command(name) if name in self.list_commands(ctx) else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{n:8}", _command(n).get_short_help_str(66)) for n in names])


def _command(name: str) -> click.Command:
    return import_module(f"{__name__}.{name}").command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="mbtag")
def group() -> None:
    """Make a tagger from a tagged corpus, or discover structure in raw text.

    \b
    mbtag train train.conllu -o en.mbt
    mbtag tag en.mbt text.txt
    mbtag eval en.mbt test.conllu
    """


def run() -> int:
    """Run the command in `sys.argv` and return its exit status, with all output flushed."""
    # As an exception, so that a half-written file is removed. Under nohup a hang-up stays ignored.
    for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    if sys.stderr is None:  # it is closed, and `print` would put the notes among the data
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    status = _status_of_command()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    return status


def _status_of_command() -> int:
    try:
        if instruction := os.environ.get("_MBTAG_COMPLETE"):
            from mbtag.cli.shared.completion import complete

            return complete(group, instruction)
        arguments = expand_wildcards(sys.argv[1:]) if _ON_WINDOWS else sys.argv[1:]
        try:
            with group.make_context("mbtag", arguments) as context:
                group.invoke(context)
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        return error.exit_code
    except (KeyboardInterrupt, click.Abort):
        return 128 + signal.SIGINT
    except BrokenPipeError:
        return 0  # the reader has all that it wants
    except MemoryError:
        notify("out of memory; use less data or fewer threads (MBTAG_THREADS=1)")
        return 1
    except (MbtagError, OSError) as error:
        if _ON_WINDOWS and is_closed_output(error):
            return 0
        notify(message_of(error))
        return 2 if isinstance(error, UsageError) else 1
    return 0

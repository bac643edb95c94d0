"""Commands spell and explain their options alike, and docs/reference.md tells the truth of them."""

import re
import shlex
from collections import defaultdict
from pathlib import Path

import click
import pytest

from mbtag.cli import group
from mbtag.cli.shared.own_flags import OwnFlags
from mbtag.corpus.batches import LONGEST_LINE, LONGEST_TOKEN
from mbtag.corpus.chunks import CHUNK_SIZE
from mbtag.corpus.formats.raw import Raw
from mbtag.features.window import MAX_OFFSET
from mbtag.tasks.tags import MAX_TAGS

ROOT = Path(__file__).parents[2]
REFERENCE = (ROOT / "docs/reference.md").read_text("utf-8")

# The only options that take different things in different commands.
VARIANTS = {
    "--output": {"FILE", "MODEL", "DIR"},
    "--column": {"C", "C,..."},
    "--recipe": {"NAME", "flag"},
}


def commands_of(parent, path=()):
    context = click.Context(parent)
    for name in parent.list_commands(context):
        command = parent.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands_of(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


def options_of(command):
    options = (param for param in command.params if isinstance(param, click.Option))
    return {option.opts[-1]: option for option in options}


def table(heading):
    """The rows of a section of the reference, without the header and the backticks."""
    section = REFERENCE.split(f"## {heading}\n")[1].split("\n## ")[0].replace("`", "")
    return [row[2:-2].split(" | ") for row in section.splitlines() if row.startswith("| ")][1:]


COMMANDS = dict(commands_of(group))
USERS = defaultdict(dict)
for name, command in COMMANDS.items():
    for flag, option in options_of(command).items():
        USERS[flag][name] = option


def test_an_option_is_spelled_alike_everywhere():
    short_flags = {"--output": ["-o"], "--known": ["-p"], "--unknown": ["-P"]}
    for flag, users in USERS.items():
        values = {"flag" if one.is_flag else one.metavar for one in users.values()}
        assert len(values) == 1 or values == VARIANTS.get(flag), flag
        for option in users.values():
            assert option.opts[:-1] == short_flags.get(flag, []), flag
    assert USERS["--format"].keys() <= USERS["--encoding"].keys()


def test_an_option_is_explained_alike_everywhere():
    for flag, users in USERS.items():
        for option in users.values():
            assert option.help.endswith("."), flag
            assert option.is_flag or option.metavar or isinstance(option.type, click.Choice), flag
            assert not re.search(r"\([^)]*(\d|default)|Default |default,", option.help), flag
            has_default = isinstance(option.default, str | int) and not option.is_flag
            assert option.show_default or not has_default, flag
            assert (option.metavar == "N") == isinstance(option.type, click.IntRange), flag
            if option.multiple and option.metavar != "C,...":
                assert option.help.endswith("May be repeated."), flag


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_a_short_summary_and_examples_that_parse(name):
    command = COMMANDS[name]
    assert not command.get_short_help_str(66).endswith("...")
    examples = re.findall(rf"mbtag {name} ([^|>\n`]*)(?=$|[|>])", command.help, re.MULTILINE)
    assert examples
    for example in examples:
        command.make_context(name, shlex.split(example))


@pytest.mark.parametrize(("typed", "meant"), [("trian", "train"), ("discover morph", "morphs")])
def test_a_mistyped_command_gets_a_suggestion(mbtag, typed, meant):
    assert f"'{meant}'" in mbtag(*typed.split(), status=2).stderr


def test_the_shell_can_complete_the_originals_flags():
    for name, command in COMMANDS.items():
        if isinstance(command, OwnFlags):
            assert command.make_context(name, [], resilient_parsing=True).params == {}


def test_the_reference_has_each_command_with_its_arguments():
    def usage(name, command):
        pieces = command.collect_usage_pieces(click.Context(command))
        return " ".join([name, *(piece for piece in pieces if piece != "[OPTIONS]")])

    assert {row[0] for row in table("Commands")} == {usage(*item) for item in COMMANDS.items()}


def test_the_reference_has_each_shared_option_with_its_commands():
    families = {flag: {name.split()[0] for name in users} for flag, users in USERS.items()}
    listed = {re.search("--[a-z-]+", row[0])[0]: row[-1] for row in table("Shared options")}
    assert listed.keys() == {flag for flag, names in families.items() if len(names) > 2}
    native = set().union(*families.values())
    for flag, cell in listed.items():
        names = set(cell.removeprefix("all but ").split(", "))
        assert families[flag] == (native - names if cell.startswith("all but") else names), flag


def test_the_reference_has_each_variable_and_the_real_limits():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("mbtag/**/*.py"))
    variables = {row[0] for row in table("Environment variables") if "MBTAG" in row[0]}
    assert variables == set(re.findall(r"\b_?MBTAG_[A-Z_]+", source))
    limits = {row[0]: row[1] for row in table("Limits")}
    assert limits["a line"] == f"{LONGEST_LINE >> 20} MiB"
    assert limits["a token"] == f"{LONGEST_TOKEN >> 10} KiB"
    assert limits["a sentence"].startswith(f"{CHUNK_SIZE >> 20} MiB")
    assert limits["a paragraph of raw text"] == f"{CHUNK_SIZE // Raw.load >> 10} KiB"
    assert limits["a tag set"] == f"{MAX_TAGS:,} tags"
    assert limits["a feature's offset"] == f"{MAX_OFFSET} tokens"

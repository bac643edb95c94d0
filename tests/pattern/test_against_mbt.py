"""The pattern tagger and the mbtg and mbt commands answer as Debian's MBT does."""

import gzip
import re
import shlex
import subprocess

import pytest

from mbtag.corpus.reading import read_corpus
from mbtag.corpus.request import Field, Request
from mbtag.tagging.recipes import built_in

FROG = (
    '-p dddwfWawa -P chnppdddwFawasss -n1 -M500 -O"+vS -G0 +D K: -w1 -a1 U: -a0 -w1 -mM -k9 -dIL"'
)
RECIPES = {
    "igtree": ('-O"+vS K: -a1 U: -a1"', 45_682),
    "mbt": ("", 45_800),
    "frog": (FROG, 46_053),
}


@pytest.fixture(scope="module")
def data(shared, tmp_path_factory):
    """CoNLL-2000's words and POS tags, whole and in small parts of each of MBT's layouts."""
    folder = tmp_path_factory.mktemp("conll2000")
    for split, n_small in (("train", 500), ("test", 80)):
        with gzip.open(shared / f"corpora/conll2000-{split}.txt.gz", "rt") as file:
            blocks = file.read().strip().split("\n\n")
        sentences = [[line.split() for line in block.splitlines()] for block in blocks]
        layouts = {
            split: ("{0}\t{1}\n", "<utt>\n", None),
            f"small-{split}": ("{0} {1}\n", "<utt>\n", n_small),
            f"enriched-{split}": ("{0} {1} {1:.1} {2}\n", "\n", n_small),
            f"words-{split}": ("{0} ", "<utt>\n", n_small),
            f"lines-{split}": ("{0} ", "\n", n_small),
            f"blocks-{split}": ("{0}\n", "\n", n_small),
        }
        for name, (token, end, n) in layouts.items():
            text = ("".join(token.format(*row) for row in rows) + end for rows in sentences[:n])
            (folder / name).write_text("".join(text))
    return folder


@pytest.fixture
def theirs(peer, data, tmp_path):
    folder = tmp_path / "theirs"
    folder.mkdir()

    def run(command):
        program, *arguments = shlex.split(command.replace("@", f"{data}/"))
        options = {"cwd": folder, "check": True, "capture_output": True, "text": True}
        return subprocess.run([peer(program), *arguments], **options)

    return run


@pytest.fixture
def ours(mbtag, data, tmp_path):
    return lambda command: mbtag(*shlex.split(command.replace("@", f"{data}/")), cwd=tmp_path)


@pytest.mark.parametrize("name", RECIPES)
def test_recipe_on_conll2000(theirs, data, name):
    flags, n_correct = RECIPES[name]
    theirs(f"mbtg -T @train {flags}")
    expected = re.findall(r"\t(\S+)\n", theirs("mbt -s train.settings -T @test").stdout)
    request = Request(labels=(Field.named(None),))
    train, test = (read_corpus([data / split], request).sentences for split in ("train", "test"))
    found = built_in(name).train(train, train.columns["tag"]).label(test).tolist()
    assert found == expected
    assert sum(map(str.__eq__, found, test.columns["tag"].tolist())) == n_correct


SMALL = "-T @small-train"
SET_UPS = [
    (SMALL, ["-T @small-test -v db+di", "-t @words-test", "-t @blocks-test -e EL"]),
    (SMALL, ["-T @small-test -B3", '-T @small-test -O"+vS K: -a1 +D U: -a0 -mM -k5 -w2"']),
    (f"{SMALL} {FROG}", ["-T @small-test -v cf+db+di", "-t @words-test -v cf"]),
    (f"{SMALL} {FROG}", ["-T @small-test -B2"]),
    (f'{SMALL} -p wdadWaaw -P cshpdwFw -M0 -% 20 -n0 -O"+vS +D -a1 -w2"', ["-T @small-test -B7"]),
    (f'{SMALL} -p sdfWn -P ndFsss -n2 -O"+vS K: -a2 -q1 -k3 U: -a0 -mL -w4"', ["-T @small-test"]),
    (f'{SMALL} -O"+vS -G1 +D K: -a1 U: -a0 -mJ +x -k3"', ["-T @small-test -v cf+db"]),
    (
        '-E @enriched-train -e EL -p ddwfWaw -O"+vS -G K: -a4 -mM -k5 -dID U: -a0 -mM -k19 -dID"',
        ["-E @enriched-test -v cf+di"],
    ),
]  # fmt: skip


def scores(log):
    return re.findall(r"(?m)^(?:Done|overall|There|  Total|  Known  |  Unknown w).*", log)


@pytest.mark.parametrize(("making", "taggings"), SET_UPS)
def test_same_output(ours, theirs, making, taggings):
    for run in (ours, theirs):
        run(f"mbtg -s S {making}")
    for flags in taggings:
        found, expected = (run(f"mbt -s S {flags}") for run in (ours, theirs))
        assert found.stdout.splitlines() == expected.stdout.splitlines(), flags
        # With a beam MBT counts each hypothesis, and with MVDM a last bit can make a tie.
        if "-B" not in flags and "-mM" not in flags:
            assert scores(found.stderr) == scores(expected.stderr)


def test_same_files(ours, theirs, tmp_path):
    for run in (ours, theirs):
        run("mbtg -T @small-train -X -p dwdfWaw -P chnppdFwsss -M 30")
    for ending in ("known.inst.dwdfWaw", "unknown.inst.chnppdFwsss", "top30"):
        name = f"small-train.{ending}"
        assert (tmp_path / name).read_text() == (tmp_path / "theirs" / name).read_text(), name
    for ending in ("lex", "lex.ambi.05", "5paxes"):  # MBT's order ignores case here and there
        found, expected = (f / f"small-train.{ending}" for f in (tmp_path, tmp_path / "theirs"))
        assert sorted(found.read_text().splitlines()) == sorted(expected.read_text().splitlines())


def test_a_line_is_a_sentence(ours, theirs):
    for run in (ours, theirs):
        run(f"mbtg -s S {SMALL}")
    found, expected = (run("mbt -s S -e NL -t @lines-test").stdout for run in (ours, theirs))
    assert found == expected.replace(" NL\n", " \n")


def test_edited_lists(ours, theirs, tmp_path):
    for run, folder in ((ours, tmp_path), (theirs, tmp_path / "theirs")):
        run(f"mbtg -s S {SMALL} -p dwfWw")
        before = run("mbt -s S -T @small-test").stdout
        with (folder / "small-train.lex.ambi.05").open("a") as file:
            file.write("Rockwell VB\n")
        (folder / "few").write_text("the\nof\n")
    found, expected = (run("mbt -s S -T @small-test -L few").stdout for run in (ours, theirs))
    assert found == expected != before

"""`mbtag timbl` writes the files and scores that Debian's TiMBL does, byte for byte."""

import re
import shutil
import subprocess
from itertools import zip_longest
from pathlib import Path

import pytest

EXAMPLES = Path("/usr/share/doc/timbl/examples")
# Weights are summed in another order, so they and distances may differ in their last digits.
LONG_NUMBER = re.compile(rb"[0-9]+\.[0-9]{9,}")
SCORES = re.compile(
    r"^(?:overall|There |F-Score|AUC|Scores|class |Confusion|.{6} \| | {8}).*", re.M
)


@pytest.fixture
def both(peer, mbtag, tmp_path):
    """Run command lines in two copies of a folder. Gives each program's new files and scores."""

    def run(*commands, files=()):
        results = []
        for name in ("theirs", "ours"):
            folder = shutil.copytree(EXAMPLES, tmp_path / name) if peer("timbl") else None
            (folder / "sub").mkdir()
            for file, text in dict(files).items():
                (folder / file).write_bytes(text.encode())
            before, log = set(folder.rglob("*")), ""
            for flags in map(str.split, commands):
                if name == "ours":
                    log += mbtag("timbl", *flags, cwd=folder).stdout
                else:
                    command = [peer("timbl"), *flags]
                    log += subprocess.run(command, cwd=folder, capture_output=True).stdout.decode()
            made = set(folder.rglob("*")) - before
            written = {str(path.relative_to(folder)): path.read_bytes() for path in made}
            results.append(written | {"scores": "\n".join(SCORES.findall(log)).encode()})
        return results

    return run


def assert_same(theirs, ours, but=()):
    assert sorted(ours) == sorted(theirs)
    assert len(ours) > 1
    for name in sorted(theirs.keys() - set(but)):
        found, expected = (LONG_NUMBER.sub(b"#", files[name]) for files in (ours, theirs))
        pairs = zip_longest(found.split(b"\n"), expected.split(b"\n"))
        assert next(((name, *pair) for pair in pairs if pair[0] != pair[1]), None) is None
        found, expected = ([*map(float, LONG_NUMBER.findall(f[name]))] for f in (ours, theirs))
        assert found == pytest.approx(expected, rel=1e-11)


def dimin(name, rewrite=str, n_lines=None):
    lines = (EXAMPLES / f"dimin.{name}").read_text().split()[:n_lines]
    return "".join(rewrite(line) + "\n" for line in lines)


@pytest.mark.parametrize(
    "options",
    [
        "+vcs+cm +%",
        "+vdb+di+md+cf -G0 -k3",
        "+vcf -G -k3 -O sub",
        "-a1 +D +vdb+di+md+as -w2",
        "-a1 -w0 +x -o answers +%",
        "-mM -L2 -k3 -dED:2:3 +x +vdb",
        "-mJ:I1-3 -k5 -dID +v db -G1:0.5",
        "-a2 -q5 -k3 +vdi",
        "-a3 -b100 +vdb -G addFactor:2",
        "-a4 -wsv +vdb+di",
        "-T3 +vcs",
        "-k1 -k3 -w InfoGain -w GainRatio +vdb -o first -o second",
        "-k5 -dID +vdb+cf -G0 --Beam=2",
        "-T12 +vcs+cm",
        "-k2 +vk+di",
        "-k4 +vdb --Beam=1",
    ],
)
def test_dimin(both, options):
    assert_same(*both(f"-f dimin.train -t dimin.test {options}"))


@pytest.mark.parametrize("options", ["+vn", "+vn+db+di -k2 -mO:I1-3,5"])
def test_neighbours_are_the_same_but_for_their_order_at_one_distance(both, options):
    theirs, ours = both(
        f"-f dimin.train -t test -o out {options}", files={"test": dimin("test", str, 200)}
    )
    for files in (theirs, ours):
        ring = re.compile(rb"(?:#\t.*\n)+")
        files["out"] = ring.sub(lambda m: b"".join(sorted(m[0].splitlines(True))), files["out"])
    assert_same(theirs, ours)


@pytest.mark.parametrize(
    ("options", "rewrite"),
    [
        ("", lambda line: line.replace(",", " , ") + ".\r"),
        ("+vdb", lambda line: " " + line.replace(",", " \t") + ". \n"),
        ("-F Tabbed +vdb", lambda line: line.replace(",", " é\t") + " x"),
        ("-s +vdi", lambda line: f"{line}. {len(line) % 4 + 0.5}"),
        ("-s0", lambda line: f"{line.replace(',', ' ')} {len(line)}"),
        ("--occurrences=both +vdb", lambda line: f"{line} {len(line) % 3 + 1}"),
    ],
)
def test_formats(both, options, rewrite):
    files = {"train": dimin("train", rewrite, 500), "test": dimin("test", rewrite, 200)}
    assert_same(*both(f"-f train -t test {options}", files=files))


def test_arff(both):
    text = "@relation a\n% note\n@attribute x\n@DATA\na,b,X\n% note\nc,d,Y.\n"
    assert_same(*both("-f cases -t cases -F ARFF", files={"cases": text}))


@pytest.mark.parametrize("options", ["+vdb", "--sloppy -mM -k3"])
def test_leave_one_out(both, options):
    assert_same(
        *both(f"-f train -t leave_one_out {options}", files={"train": dimin("train", str, 600)})
    )


def test_cross_validation(both):
    assert_same(*both("-f cross_val.test -t cross_validate +vcs"))


@pytest.mark.parametrize(
    ("saving", "loading"), [("-a1 +D", "-a1 +D +vdb"), ("-mO:I2", "-mM:I2 -k3 -w2 +vdb+di")]
)
def test_saved_models(both, saving, loading):
    results = both(f"-f dimin.train -I tree {saving}", f"-i tree -t dimin.test {loading}")
    assert_same(*results, but=["tree", "tree.wgt"])


def test_weights_files(both):
    assert_same(*both("-f dimin.train -W w -mO:I2", "-f dimin.train -t dimin.test -mO:I2 -w w:2"))


def test_distances_from_given_weights_have_the_same_digits(both):
    files = {"w": "".join(f"{feature} {feature / 7}\n" for feature in range(1, 13))}
    theirs, ours = both("-f dimin.train -t dimin.test -w w +vdi -k2", files=files)
    assert ours == theirs

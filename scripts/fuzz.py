"""Feed altered files and models to the commands, with bounds checks on.

    python scripts/fuzz.py --inputs 100000           # all targets in turn
    python scripts/fuzz.py --first 4711 --inputs 1   # one input again

An input follows from its number alone. Any outcome but a result or a refusal is a fault, and so is
taking `SECONDS` or `MEMORY`. A fault is printed with the edits or bytes that caused it.
"""

import argparse
import dataclasses
import faulthandler
import gzip
import io
import os
import re
import resource
import shutil
import signal
import sys
import tempfile
import time
import traceback
import warnings
import zlib
from collections import Counter
from contextlib import chdir, redirect_stderr, suppress
from functools import cache, partial
from pathlib import Path
from random import Random

os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_OPT="0", OPENBLAS_NUM_THREADS="1")

import click
import numpy as np

from mbtag.base import container
from mbtag.base.errors import MbtagError
from mbtag.cli import group
from mbtag.models import Model, load_stored
from mbtag.tagging.recipes import built_in_names, load_recipe

ROOT = Path(__file__).resolve().parent.parent
MODELS = ROOT / "tests/sturdiness/models"
SECONDS = 60  # of processor time, which may include compiling
MEMORY = 3 << 30

report = partial(print, file=sys.stderr)


def run(line):
    """A command, in this process. It runs among copies of the models and their inputs."""
    try:
        group.main(line.split(), standalone_mode=False)
    except MbtagError as error:
        # The loader takes any IndexError for damage, but without bounds checks there is none.
        assert "went out of bounds" not in str(error), error
        raise


# Models: the stored tree is edited and written anew, so that its checksum is right.

NUMBERS = [0, 1, 2, 3, -1, -2, 7, 21, 64, 127, 255, 256, 65535, 65536, 2**31 - 1, -(2**31), 2**40]
FLOATS = [0.0, -1.0, 0.5, 1.0, 1e-30, 1e30, -1e30, 1e308, np.inf, -np.inf, np.nan]
STRINGS = ["", " ", "x", "0", "-1", "\t\n", "é", "(", "9" * 30, "word", "forest", "pattern", "pos"]

SOURCES = {"forest": "raw.txt", "chunks": "tagged.tsv", "letters": "words.txt"}
FOR_ANY_MODEL = [
    "inspect input",
    "inspect input --json",
    "inspect input --word garden",
    "inspect input --word gardentable --json",
    "inspect input --tree",
    "inspect input --recipe",
]
FOR_TAGGERS = [
    "tag input {source} --confidence --n-best 3 --mark-unknown",
    "tag input gold.conllu",
    "tag input gold.conllu --keep --confidence",
    "eval input gold.conllu",
    "annotate input {source} --to xml",
    "explain input --at {source}:1 --position 1",
    "explain input --at {source}:1 --position 2 --column head",
    "select input {source}",
]


def tree_of(value):
    """A record as the dictionaries and lists that its file holds, with its tokeniser unpacked."""
    if dataclasses.is_dataclass(value) or hasattr(value, "_fields"):
        names = getattr(value, "_fields", None) or [f.name for f in dataclasses.fields(value)]
        tree = {name: getattr(value, name) for name in [*names, "kind"] if hasattr(value, name)}
        if isinstance(value, Model):
            tree["tokeniser"] = value.load_tokeniser()
        return tree_of(tree)
    if isinstance(value, dict):
        return {key: tree_of(item) for key, item in value.items()}
    return list(map(tree_of, value)) if isinstance(value, tuple) else value


def places(node, path=()):
    if isinstance(node, dict | list):
        # A long list would draw most of the edits.
        for key in node if isinstance(node, dict) else {0, len(node) // 2, len(node) - 1}:
            if node:
                yield (*path, key), node[key]
                yield from places(node[key], (*path, key))


@cache
def fixture(name):
    tree = tree_of(load_stored(MODELS / f"{name}.mbt"))
    return tree, list(places(tree))


def random_edit(name, rng):
    """A path into the tree, what to do there, and with what."""
    nodes = fixture(name)[1]
    path, node = rng.choice(nodes)
    if isinstance(node, np.ndarray):
        if not node.size or rng.random() < 0.25:
            shape = [max(0, rng.choice([0, 1, n, n, n - 1, n + 1, 2 * n])) for n in node.shape]
            return path, "resize", shape
        index = rng.choice([0, node.size - 1, rng.randrange(node.size), rng.randrange(node.size)])
        near = [node.flat[index].item() + rng.choice([-1, 1]), node.max().item() + 1]
        value = rng.choice(
            near if rng.random() < 0.5 else FLOATS if node.dtype.kind == "f" else NUMBERS
        )
        return path, "put", (index if rng.random() < 0.85 else None, value)
    if isinstance(node, list):
        return (
            path,
            "pick",
            rng.choice([(0, 0, 1), (1, None, 1), (0, -1, 1), (None, None, -1), None]),
        )
    if isinstance(node, dict) or node is None or rng.random() < 0.05:
        return path, *rng.choice([("drop", None), ("set", None), ("set", {}), ("set", 1)])
    if isinstance(node, str):
        others = [other for _, other in nodes if isinstance(other, str)]
        mutated = scrambled(node.encode(), rng).decode(errors="replace")
        return path, "set", rng.choice([rng.choice(STRINGS), rng.choice(others), mutated])
    if isinstance(node, bool):
        return path, "set", not node
    extremes = FLOATS if isinstance(node, float) else NUMBERS
    return path, "set", rng.choice([node - 1, node + 1, *rng.sample(extremes, 4)])


def edited(node, path, action, detail):
    if path:
        node = node.copy()
        if action == "drop" and len(path) == 1:
            del node[path[0]]
        else:
            node[path[0]] = edited(node[path[0]], path[1:], action, detail)
        return node
    if action == "put":
        node = node.copy()
        node.flat[slice(None) if detail[0] is None else detail[0]] = np.array(detail[1]).astype(
            node.dtype
        )
        return node
    if action == "pick":
        return node[slice(*detail)] if detail else node + node
    return np.resize(node, detail) if action == "resize" else detail


def model_input(name, rng):
    edits = [random_edit(name, rng) for _ in range(rng.choice([1, 1, 1, 2]))]
    if name.startswith("classifier"):
        apply = "classify apply input nouns.csv --distribution --distance --neighbours 3"
        return name, edits, [apply, rng.choice([*FOR_ANY_MODEL, "classify eval input plurals.csv"])]
    lines = ["tag input {source}", rng.choice(FOR_ANY_MODEL + FOR_TAGGERS)]
    return name, edits, [line.format(source=SOURCES.get(name, "text.txt")) for line in lines]


def use_model(name, edits, lines):
    tree = fixture(name)[0]
    for edit in edits:
        with suppress(LookupError, TypeError, AttributeError):  # an earlier edit took its place
            tree = edited(tree, *edit)
    if isinstance(tree.get("tokeniser"), dict):
        packed = zlib.compress(container.to_bytes(tree["tokeniser"]), 0)
        tree = tree | {"tokeniser": np.frombuffer(packed, np.uint8)}
    Path("input").write_bytes(container.to_bytes(tree))
    run(lines[0])
    with suppress(MbtagError):  # not every model has a tree, or a confidence
        run(lines[1])


# Readers: a clean file is scrambled.

_WORDS = """\ufeff \u0301 字 ß İ ² ٣ 😀 <s> </s> <utt> <!-- 1-2 1.1 -1 nan inf 1e999 1e-999
    true [] "" 99999999999999999999 SpaceAfter=No -DOCSTART- &#0; B- I-"""
PIECES = [
    *(bytes([byte]) for byte in b"\t\t\n\n\r  \0\xff\xc3\"',;|/\\#_-.:=<>&[]{}0129"),
    *map(str.encode, ["\r\n", "\n\n", "\u00a0", "\u2028", "x" * 300, *_WORDS.split()]),
]
CASES = "a,b,1,p\na,c,2,q\nd,b,3,p\n"
RUNNING_XML = """<!DOCTYPE TEI [<!ENTITY e "an é">]>
<TEI><teiHeader>No</teiHeader>
<p>
<hi>T</hi>he owl<note>A <l>b</l></note>, didn't <hi>see &e; mo</hi>use.
chil-<lb/>
dren <lb break="no"/> <del>x</del><![CDATA[a<b]]> &#39; <!-- c -->
</p>
<l>It <choice><sic>is</sic><corr>was</corr></choice></l>
<l><s>one. Two</s></l>
</TEI>
"""
TOKENISED_XML = [
    """<TEI>
<s part="I"><w pos="D">The</w> <w pos="N" part="I">o</w></s>
<note><w pos="N">note</w></note>
<s part="F"><w pos="N" part="F">w<lb/>l</w><pc pos="P">.</pc></s>
<w>du<w norm="de" pos="A"/><w norm="le" pos="D"/></w>
<c> </c>
</TEI>
""",
    """<proiel><sentence>
<token form="a" part-of-speech="D" presentation-after=" "/>
<token empty-token-sort="V"/>
<token form="owl" part-of-speech='N' morphology="s"/>
</sentence></proiel>
""",
    """<FoLiA><metadata><annotations>
</annotations></metadata><s>
<w space="no"><t>a</t><pos class="D" set="x"/></w>
<w><t>owl</t><pos class="N"><feat subset="n" class="s"/></pos></w>
</s></FoLiA>
""",
]
MBT_CORPUS = "The D\nowl N\nflies V\n<utt>\nThe D\nflies N\n<utt>\n"


def reworded(content, rng):
    """With a number, a word or a line changed, which more often leaves a file that can be used."""
    pattern = rng.choice([rb"-?[0-9][0-9.]*", rb"[\w-]+", rb".*\n"])
    if not (found := list(re.finditer(pattern, content))):
        return content
    start, end = rng.choice(found).span()
    number = str(rng.choice(NUMBERS + FLOATS)).encode()
    new = rng.choice([b"", number, number, rng.choice(found)[0], rng.choice(found)[0]])
    return content[:start] + new + content[end:]


def scrambled(content, rng):
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        at, other = (rng.randint(0, len(content)) for _ in "ab")
        piece, copied = rng.choice(PIECES), content[other : other + rng.randint(1, 60)]
        before, after = content[:at], content[at:]
        content = rng.choice(
            [
                before + piece + after,
                before + piece + after[1:],
                before + piece * rng.randint(2, 20) + after,
                before + after[rng.randint(1, 12) :],
                before + copied + after,
                content.replace(after[:1] or b"\n", piece),
                content.replace(rng.choice(content.split() or [b" "]), piece, 1),
                rng.choice([before, after, piece + content]),
            ]
        )
    return content


def for_corpus(format, model="igtree.mbt"):
    """The commands that read a corpus, with its format told and untold."""
    lines = [
        f"tag {model} input",
        f"tag {model} input --confidence",
        f"tag {model} input --keep",
        f"eval {model} input",
        "train input --recipe igtree --no-tokeniser -o output",
        *(f"convert input --to {to}" for to in ("conllu", "columns", "vertical", "text", "raw")),
        *(f"convert input --to {to}" for to in ("csv", "jsonl")),
        *(f"annotate pos.mbt morphs.mbt input --to {to}" for to in ("jsonl", "xml")),
    ]
    return lines + [f"{line} --format {format}" for line in lines]


@cache
def readers():
    """By name, some clean files and the commands that read such a file."""
    blocks = [f"{b}\n\n" for b in (ROOT / "data/train.conllu").read_text("utf-8").split("\n\n")]
    plurals = "".join((ROOT / "data/plurals.csv").read_text("utf-8").splitlines(True)[:8])
    train = "train tagged.tsv --recipe igtree -o output"
    timbl = ["-f input -t input", "-f cases -t input -mM -k3 +vdb+di", "-f input -t cases -a1"]
    timbl += [f"-f input -t leave_one_out {flags}" for flags in ("-mO:N3", "-mL", "-FARFF")]
    return {
        "conllu": ([blocks[0], next(b for b in blocks if "n't" in b)], for_corpus("conllu")),
        "spacing": ([blocks[0] + blocks[1]], ["train input --recipe igtree -o output"]),
        "columns": (
            ["The\tD\tB-NP\nowl\tN\tI-NP\n\nGo\tV\tO\n", "a D\nb N\n<utt>\nc V\n", '"a"\t"D"\n'],
            [*for_corpus("columns"), "tag chunks.mbt input"],
        ),
        "headed-columns": (
            [
                "Title\nword\tpos\tchunk\n# a = b\nThe\tD\tB-NP\n#\tN\tI-NP\n\n=1\tV\tO\n",
                "# text = a b\n1-2\tab\t_\n1\ta\tD\n2\tb\tN\n\n1\tc\tV\n",
                "# global.columns = ID FORM UPOS X:Y\n1\ta\tD\t*\n2\tb\t_\t*\n\n",
            ],
            [*for_corpus("columns"), "tag igtree.mbt input --keep", "select igtree.mbt input -o -"],
        ),
        "csv": (
            [
                'Sentence #,Word,Tag,Note\nS 1,The,D,"a\nb"\n,",",P,\nS 2,"""",P,\n',
                '"id";"token";"pos"\r\n1;"a";"D"\r\n2;"b";"N"\r\n;;\r\n1;"c";"V"\r\n',
            ],
            [*for_corpus("csv"), "tag igtree.mbt input --keep", "select igtree.mbt input -o -"],
        ),
        "jsonl": (
            [
                '{"id": {"a": [1]}, "tokens": ["The", "\\u00e9\\""], "tag": ["D", null]}\n' * 2,
                '{"tokens":["a","b"],"ner_tags":[1,-100]}\n{"tokens":[],"ner_tags":[]}\n',
            ],
            [*for_corpus("jsonl"), "tag igtree.mbt input --keep", "select igtree.mbt input -o -"],
        ),
        "tag-separator": (
            ["The__D owl__N a__b__C\n", "The owl\n"],
            [f"{line} --tag-separator __" for line in for_corpus("text")],
        ),
        "vertical": (
            ['<doc id="1">\n<s>\nThe\tD\nowl\tN\n<g/>\n.\tP\n</s>\n<s>\n&lt;\tX\n</s>\n</doc>\n'],
            for_corpus("vertical"),
        ),
        "xml": (
            [RUNNING_XML],
            [*for_corpus("xml", "forest.mbt"), "tag forest.mbt input --tag-elements note,del"],
        ),
        "tokenised-xml": (
            TOKENISED_XML,
            [
                *for_corpus("xml"),
                "train input --recipe igtree -o output",
                "tag --keep igtree.mbt input",
            ],
        ),
        "text": (
            ["The/D owl/N sleeps/V ./P\nand/or/C 1/2/M\n", "The owl sleeps .\nIt does .\n"],
            for_corpus("text"),
        ),
        "raw": (
            ['Mr. Owl didn\'t sleep, "at 3.5 a.m."\nSee a@b.example!\n\nCafé 字字。Next one.\n'],
            for_corpus("raw", "forest.mbt"),
        ),
        "raw-options": (
            ["Owls\n\n« We go. » A gar-\nden, 3,5 km…[1]\r\n- YOU'RE at http://a.org/(b)\n"],
            [
                f"tag forest.mbt input --format raw {flags}"
                for flags in ("--offsets", "--sentence-per-line", "--sentence-per-line --offsets")
            ],
        ),
        "abbreviations": (
            ["Prof.  # a title\nz. B.\n\nPh.D\n"],
            ["tag forest.mbt raw.txt --abbreviations input"],
        ),
        "letters": (
            ["action\tac-tion\nactor\tac-tor\ncafé\tca-fé\n", "ac-tion\nad-mit\n", "cat\tk a t\n"],
            for_corpus("letters", "letters.mbt"),
        ),
        "table": (
            [plurals, 'a;b;c\n"x;""y";1,5;p\nz;2,5;q\n', "a\tb\n1\tp\n2e3\tq\n"],
            [
                "classify train input -o output",
                "classify cv input --folds 2",
                "classify apply classifier.mbt input --confidence",
                "classify eval classifier.mbt input",
            ],
        ),
        "cases": (
            [CASES, CASES.replace(",", " "), "@relation r\n@data\n% c\n1,2,3,p\n4,5,6,q\n"],
            [f"timbl {flags} -o -" for flags in timbl],
        ),
        "weighted-cases": (
            ["1\t2\t3\tp\t1\n4\t5\t6\tq\t2\n4\t2\t6\tq\t3\n"],
            [
                f"timbl -f input -t input -o - {flags}"
                for flags in ("-s", "-s -mN -dID -k2", "--occurrences=both", "-FTabbed")
            ],
        ),
        "weights": (
            ["# gr\n# Fea.\tWeight\n1\t0.5\n2\tIgnore\n3\t1e-2\n#\n", "1 1\n2 2\n3 0\n"],
            [f"timbl -f cases -t cases -w input -a{n} +vdi -o -" for n in (0, 1, 4)],
        ),
        "lexicon": (
            ["owl\tI-NP O\nthe\tB-NP\n", '"owl","O"\nthe,O\n'],
            [f"{train} --lexicon input"],
        ),
        "lexicon with lemmas": (
            ["owls\tI-NP owl\tO owl\nthe\tB-NP -\n", "lemma,form,tag\nowl,owls,O\n"],
            [f"{train} --lexicon input"],
        ),
        "spelling": (["u v\nae æ ę\n"], ["train tagged.tsv -o output --spelling input"]),
        "clusters": (["0110\tThe\t12\n10\tthe\t3\n"], [f"{train} --clusters input"]),
        "counts": (
            ["owl\t120\nbarn\t300\nbarnowl\t1.5\nowls\t7\n"],
            [f"discover {kind} --counts input -o output" for kind in ("compounds", "morphs")],
        ),
        "edges": (["a\tb\t1.5\nb\tc\t2\nc\ta\t1e3\n", "a b\nb c\n"], ["graph cluster input"]),
        "recipe": (
            [load_recipe(name).to_text() for name in built_in_names()],
            ["train tagged.tsv --recipe input -o output"],
        ),
        "mbt-text": (
            [MBT_CORPUS, "The owl <utt>\nIt flies\n", "The\tx\tD\nbarn owl\ty\tN\n\n"],
            [
                *(f"mbt -s settings {flags} input" for flags in ("-t", "-T", "-e EL -T", "-B2 -t")),
                *(f"mbtg -s output {flags} input" for flags in ("-T", "-e EL --tabbed -E")),
            ],
        ),
        "mbt-lists": (
            ["The D\nowl N;V\n", "The\nowl\n"],
            [f"mbt -s settings -T corpus -{flag} input" for flag in "lL"],
        ),
        "mbt-settings": (
            [Path("settings").read_text("utf-8")],
            ["mbt -s input -T corpus -v db+di"],
        ),
    }


def file_input(kind, rng):
    contents, lines = readers()[kind]
    content = rng.choice([scrambled, reworded])(rng.choice(contents).encode(), rng)
    if rng.random() < 0.02:
        content = gzip.compress(content, mtime=0)
        content = scrambled(content, rng) if rng.random() < 0.5 else content
    return rng.choice(lines), content


def use_file(line, content):
    Path("input").write_bytes(content)
    run(line)


def set_up():
    """Put all that the commands name in the current folder."""
    for path in [*MODELS.glob("*.mbt"), *MODELS.glob("inputs/*"), *ROOT.glob("data/*.csv")]:
        shutil.copy(path, ".")
    Path("cases").write_text(CASES, "utf-8")
    Path("corpus").write_text(MBT_CORPUS, "utf-8")
    run("mbtg -T corpus -s settings")


def targets():
    """By name, how to make an input and how to use it."""
    models = sorted(path.stem for path in MODELS.glob("*.mbt"))
    return {f"{name}.mbt": (partial(model_input, name), use_model) for name in models} | {
        kind: (partial(file_input, kind), use_file) for kind in readers()
    }


def too_slow(*_):
    raise RuntimeError(f"no answer in {SECONDS} seconds")


def fuzz(chosen, numbers, deadline):
    """Count the outcomes by target, and print the first fault at each place in the code."""
    outcomes, seen, names = {name: Counter() for name in chosen}, set(), list(chosen)
    for number in numbers:
        if time.monotonic() > deadline:
            break
        name = names[number % len(names)]
        make, use = chosen[name]
        arguments, start = make(Random(number)), time.process_time()
        signal.setitimer(signal.ITIMER_PROF, SECONDS)
        # No signal gets through to a kernel that hangs.
        faulthandler.dump_traceback_later(10 * SECONDS, exit=True, file=sys.__stderr__)
        try:
            with redirect_stderr(io.StringIO()):
                use(*arguments)
            outcomes[name]["accepted"] += 1
        except (MbtagError, OSError, click.ClickException):
            outcomes[name]["refused"] += 1
        except Exception as error:
            outcomes[name]["faults"] += 1
            frames = traceback.extract_tb(error.__traceback__)
            ours = [
                f"{Path(f.filename).name}:{f.lineno}" for f in frames if "/mbtag/" in f.filename
            ]
            if (place := (type(error), *ours[-3:])) not in seen:
                seen.add(place)
                report(f"{number}: {error!r:.150} at {' '.join(ours[-5:])}\n    {arguments!r:.900}")
        outcomes[name]["seconds"] += time.process_time() - start
    signal.setitimer(signal.ITIMER_PROF, 0)
    faulthandler.cancel_dump_traceback_later()
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--inputs", type=int, default=100_000)
    parser.add_argument("--first", type=int, default=0, help="the number of the first input")
    parser.add_argument("--seconds", type=float, default=np.inf, help="stop after this long")
    parser.add_argument("--only", nargs="+", metavar="TARGET", help="such as edges or pos.mbt")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    signal.signal(signal.SIGPROF, too_slow)
    faulthandler.enable()
    warnings.simplefilter("ignore", RuntimeWarning)  # absurd weights may overflow
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # the commands' answers
    numbers = range(options.first, options.first + options.inputs)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        set_up()
        chosen = targets()
        if unknown := set(options.only or ()) - chosen.keys():
            parser.error(f"no target {unknown.pop()}; there are {', '.join(chosen)}")
        chosen = {name: chosen[name] for name in options.only or chosen}
        outcomes = fuzz(chosen, numbers, time.monotonic() + options.seconds)
    outcomes["all"] = sum(outcomes.values(), Counter())
    for name, counts in outcomes.items():
        cells = (f"{counts[k]:8,.0f} {k}" for k in ("accepted", "refused", "faults", "seconds"))
        report(f"{name:22}{''.join(cells)}")
    sys.exit(outcomes["all"]["faults"] > 0)


if __name__ == "__main__":
    main()

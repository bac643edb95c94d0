"""Every command on a tiny input, a usual one and ten times that, with the largest gaps first.

python scripts/bench_commands.py [ROW...]

A name also selects the rows that begin with it. A row's gap is its time for a token of the largest
input, over that of `tag`: the default forest on a plain text file. Rows that learn are set against
`train`. The tiny input is a few sentences, or 2,000 tokens where something is learnt. The rows
named `new-` apply each kind of model to a stream in which no word occurs twice.
"""

import argparse
import gzip
import shlex
import sys
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import MBTAG, SHARED, Cost, measure
from tabulate import tabulate

KINDS = "languages", "pos", "senses", "classes", "phrases", "compounds", "morphs", "brackets"

APPLYING = {
    "tag": "mbtag tag en.mbt text",
    "tag-pipe": "cat text | mbtag tag en.mbt",
    "tag-gzip": "mbtag tag en.mbt text.gz -o out.gz",
    "tag-columns": "mbtag tag en.mbt columns",
    "tag-vertical": "mbtag tag en.mbt vertical",
    "tag-conllu": "mbtag tag en.mbt ewt.conllu",
    "tag-raw": "mbtag tag en.mbt prose --format raw",
    "tag-letters": "mbtag tag hyphens.mbt letters",
    "tag-other-languages": "mbtag tag en.mbt langmix",
    "tag-one-sentence": "mbtag tag en.mbt sentence",
    "tag-981-tags": "mbtag tag tr.mbt tr.conllu",
    "tag-confidence": "mbtag tag en.mbt text --confidence",
    "tag-n-best": "mbtag tag en.mbt text --n-best 3",
    "tag-features": "mbtag tag chunks.mbt tagged",
    "tag-lexicon": "mbtag tag listed.mbt text",
    "tag-four-columns": "mbtag tag treebank.mbt ewt.conllu",
    "tag-igtree": "mbtag tag igtree.mbt text",
    "tag-mbt": "mbtag tag mbt.mbt text",
    **{f"tag-{kind}": f"mbtag tag {kind}.mbt text" for kind in KINDS},
    "mbt": "mbtag mbt -s mbt.settings -t utterances",
    "eval": "mbtag eval en.mbt ewt.conllu",
    "eval-report": "mbtag eval en.mbt ewt.conllu --report out.html",
    "eval-981-tags": "mbtag eval tr.mbt tr.conllu",
    "eval-four-columns": "mbtag eval treebank.mbt ewt.conllu",
    "compare": "mbtag compare igtree.mbt en.mbt ewt.conllu",
    "convert-to-conllu": "mbtag convert text --to conllu",
    "convert-to-text": "mbtag convert ewt.conllu --to text",
    "annotate": "mbtag annotate en.mbt text",
    "annotate-jsonl": "mbtag annotate en.mbt text --to jsonl",
    "annotate-xml": "mbtag annotate en.mbt text --to xml",
    "select": "mbtag select en.mbt text --tokens 2000",
    "classify-apply": "mbtag classify apply table.mbt table.csv",
    "python-many": "python 'tagger.tag_many(sentences)' en.mbt text",
    "python-each": "python 'list(map(tagger.tag, sentences))' en.mbt text",
    "python-each-igtree": "python 'list(map(tagger.tag, sentences))' igtree.mbt text",
}
LEARNING = {
    "train": "mbtag train ewt.conllu --no-tokeniser -o out",
    "train-tokeniser": "mbtag train ewt.conllu -o out",
    "train-981-tags": "mbtag train tr.conllu --column upos+feats --no-tokeniser -o out",
    "train-dutch": "mbtag train dutch --column 2 -o out",
    "train-igtree": "mbtag train dutch --column 2 --recipe igtree -o out",
    "mbtg": "mbtag mbtg -T ewt.utt",
    "audit": "mbtag audit ewt.conllu",
    "cv": "mbtag cv ewt.conllu --folds 2 --sizes 1",
    "tune": "mbtag tune ewt.conllu --recipe igtree --trials 2 -o out",
    "classify-train": "mbtag classify train table.csv --no-header -o out",
    "timbl": "mbtag timbl -f table.csv -t table.csv -o out",
    "graph": "mbtag graph build text | mbtag graph cluster",
    **{f"discover-{kind}": f"mbtag discover {kind} text -o out" for kind in KINDS},
}
NEW_WORDS = {
    "new-forest": "mbtag tag en.mbt new",
    "new-raw": "mbtag tag en.mbt new --format raw",
    "new-four-columns": "mbtag tag treebank.mbt new",
    "new-letters": "mbtag tag hyphens.mbt new --format text",
    **{f"new-{kind}": f"mbtag tag {kind}.mbt new" for kind in ("igtree", "mbt", *KINDS)},
}
LOOKING = {
    "help": "mbtag --help",
    "explain": "mbtag explain en.mbt 'We book a table .'",
    "inspect": "mbtag inspect en.mbt",
}
# The rows, of which the first is the tuned path, and the tokens in their inputs
GROUPS = (
    (APPLYING, (50, 100_000, 1_000_000)),
    (NEW_WORDS, (50, 300_000, 3_000_000)),
    (LEARNING, (2000, 15_000, 150_000)),
    (LOOKING, (50,)),
)

MODELS = {
    "en.mbt": "mbtag train {ewt}",
    "treebank.mbt": "mbtag train {ewt} --column upos,xpos,feats,lemma --no-tokeniser",
    "igtree.mbt": "mbtag train {ewt} --recipe igtree --no-tokeniser",
    "mbt.mbt": "mbtag train {ewt} --recipe mbt --no-tokeniser",
    "listed.mbt": "mbtag train {ewt} --lexicon lexicon --no-tokeniser",
    "chunks.mbt": "mbtag train {shared}/corpora/conll2000-train.txt.gz --features 2",
    "tr.mbt": "mbtag train {shared}/corpora/tr_imst-train.conllu.gz --column upos+feats",
    "hyphens.mbt": "mbtag train {shared}/discovery/hyph_en_train.tsv.gz --format letters",
    "table.mbt": "mbtag classify train table.csv --no-header",
    "mbt.settings": "mbtag mbtg -T ewt.utt '-O+vS K: -a1 U: -a1'",
    **{f"{kind}.mbt": f"mbtag discover {kind} text" for kind in KINDS},
    "languages.mbt": "mbtag discover languages langmix",
}
TOKENS_FOR_MODELS = 1_000_000
PYTHON = """import sys, mbtag
tagger, sentences = mbtag.load(sys.argv[2]), [line.split() for line in open(sys.argv[3])]
eval(sys.argv[1])"""

Piece = tuple[int, str]  # a sentence's number of tokens, and the sentence as a file has it


@cache
def shared(name: str, separator: str = "\n") -> list[str]:
    with gzip.open(SHARED / f"{name}.gz", "rt", encoding="utf-8") as file:
        return list(filter(None, file.read(10_000_000).split(separator)[:-1]))


def english(layout: Callable[[list[str]], str]) -> Iterator[Piece]:
    return ((len(s), layout(s)) for s in map(str.split, cycle(shared("discovery/raw_en.txt"))))


def blocks(name: str) -> Iterator[Piece]:
    texts = shared(f"corpora/{name}", "\n\n")
    return cycle((sum(line[0] != "#" for line in s.split("\n")), s + "\n\n") for s in texts)


def ewt(layout: Callable[[list[list[str]]], str]) -> Iterator[Piece]:
    for size, text in blocks("en_ewt-train.conllu"):
        rows = [line.replace(" ", "_").split("\t") for line in text.split("\n")]
        yield size, layout([row for row in rows if row[0].isdecimal()])


def cases(rows: list[list[str]]) -> str:
    tags = ["_"] * 3 + [row[3] for row in rows] + ["_"] * 3
    return "".join(",".join(tags[i : i + 7]) + "\n" for i in range(len(rows)))


def new_words() -> Iterator[Piece]:
    letters = str.maketrans("0123456789", "etaoinsrlu")
    words = (str(number * 7919).translate(letters) for number in count(1))
    return ((21, " ".join(islice(words, 20)).capitalize() + " .\n") for _ in count())


def field(name: str, number: int) -> Iterator[str]:
    return cycle(line.split("\t")[number] for line in shared(f"discovery/{name}.tsv"))


INPUTS: dict[str, Callable[[], Iterator[Piece]]] = {
    "text": lambda: english(lambda s: " ".join(s) + "\n"),
    "text.gz": lambda: english(lambda s: " ".join(s) + "\n"),
    "sentence": lambda: english(lambda s: " ".join(s) + " "),
    "prose": lambda: english(lambda s: " ".join(s[:-1]) + s[-1] + " "),
    "columns": lambda: english(lambda s: "\n".join(s) + "\n\n"),
    "utterances": lambda: english(lambda s: "\n".join(s) + "\n<utt>\n"),
    "vertical": lambda: english(lambda s: "\n".join(["<s>", *s, "</s>\n"])),
    "ewt.conllu": lambda: blocks("en_ewt-train.conllu"),
    "tr.conllu": lambda: blocks("tr_imst-train.conllu"),
    "dutch": lambda: blocks("conll2002_nl-train.txt"),
    "ewt.utt": lambda: ewt(lambda rows: "".join(f"{r[1]} {r[3]}\n" for r in rows) + "<utt>\n"),
    "tagged": lambda: ewt(lambda rows: "".join(f"{r[1]} {r[4]}\n" for r in rows) + "\n"),
    "lexicon": lambda: ((1, f"{word} NOUN VERB\n") for word in field("hyph_en_train", 0)),
    "table.csv": lambda: ewt(cases),
    "letters": lambda: ((len(word), word + "\n") for word in field("freq_en", 0)),
    "langmix": lambda: ((s.count(" ") + 1, s + "\n") for s in field("langmix", 1)),
    "new": new_words,
}


def write_input(path: Path, n_tokens: int) -> None:
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", encoding="utf-8") as file:
        for size, text in INPUTS[path.name]():
            file.write(text)
            if (n_tokens := n_tokens - size) <= 0:
                break


def run(command: str, folder: Path, n_tokens: int, repeats: int = 1) -> Cost:
    """Make the inputs and models that a shell command names, and time it."""
    here, words = folder / str(n_tokens), shlex.split(command)
    here.mkdir(exist_ok=True)
    for name in words:
        if name in INPUTS and not (here / name).exists():
            write_input(here / name, n_tokens)
    meanings = {"mbtag": MBTAG, "python": (sys.executable, "-c", PYTHON)}
    meanings |= {name: [str(model(name, folder))] for name in words if name in MODELS}
    script = " ".join(w if w == "|" else shlex.join(meanings.get(w, [w])) for w in words)
    return measure(["sh", "-c", script], repeats, cwd=here)


def model(name: str, folder: Path) -> Path:
    if not (path := folder / name).exists():
        corpora = shlex.quote(str(SHARED))
        command = MODELS[name].format(
            shared=corpora, ewt=f"{corpora}/corpora/en_ewt-train.conllu.gz"
        )
        option = "-s" if path.suffix == ".settings" else "-o"
        run(
            f"{command} {option} {shlex.quote(str(path))}",
            folder,
            TOKENS_FOR_MODELS if "discover" in command else 100_000,
        )
    return path


def time_rows(rows: dict[str, str], sizes: tuple[int, ...], folder: Path) -> dict[str, list[Cost]]:
    costs = {}
    for name, command in rows.items():
        try:
            # The tiny input runs twice, since the first run may compile.
            costs[name] = [run(command, folder, n, 1 + (n == sizes[0])) for n in sizes]
        except SystemExit as failure:
            print(failure, file=sys.stderr)
        else:
            _, seconds, megabytes = costs[name][-1]
            print(f"{name}: {seconds:.2f} CPU s, {megabytes:.0f} MB", file=sys.stderr)
    return costs


def report(costs: dict[str, list[Cost]], sizes: tuple[int, ...]) -> None:
    tuned, table = next(iter(costs.values()))[-1], []
    for name, row in sorted(costs.items(), key=lambda item: -item[1][-1].cpu_seconds):
        last, growth = row[-1], row[-1].cpu_seconds / row[-2].cpu_seconds if row[1:] else None
        gaps = last.seconds / tuned.seconds, last.cpu_seconds / tuned.cpu_seconds
        figures = *(c.seconds for c in row), *(round(c.megabytes) for c in row)
        table.append([name, *figures, last.cpu_seconds, growth, *gaps])
    headers = ["", *(f"{n:,}, s" for n in sizes), *["MB"] * len(sizes)]
    headers += ["CPU s", "for tenfold input", "gap", "in CPU time"]
    print(tabulate(table, headers, "github", floatfmt=".2f"), end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    known = [name for rows, _ in GROUPS for name in rows]
    parser.add_argument("rows", nargs="*", help=" ".join(known))
    parser.add_argument("--keep", type=Path, help="a folder in which inputs and models stay")
    options = parser.parse_args()
    for start in options.rows:
        if not any(name.startswith(start) for name in known):
            parser.error(f"no row begins with {start!r}; --help lists them")
    failed = []
    with TemporaryDirectory() as temporary:
        folder = Path(options.keep or temporary).resolve()
        folder.mkdir(exist_ok=True)
        for rows, sizes in GROUPS:
            if names := [name for name in rows if name.startswith(tuple(options.rows) or "")]:
                chosen = {name: rows[name] for name in [next(iter(rows)), *names]}
                if costs := time_rows(chosen, sizes, folder):
                    report(costs, sizes)
                failed += [name for name in chosen if name not in costs]
    if failed:
        sys.exit(f"these rows failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()

"""Accuracy with a base model, and how many corrections hold after training again."""

import tempfile
from pathlib import Path

from measure import unpacked
from tabulate import tabulate

import mbtag

COLUMNS = {"upos": 3, "feats": 5, "lemma": 2}  # with their places in CoNLL-U


def sentences_of(name, folder, columns):
    """Each token is its word and its values in these columns."""
    blocks = unpacked(f"corpora/{name}.gz", folder).read_text("utf-8").strip().split("\n\n")
    places = [1, *(COLUMNS[column] for column in columns)]
    rows = ([line.split("\t") for line in block.split("\n")] for block in blocks)
    return [[tuple(r[i] for i in places) for r in some if r[0].isdigit()] for some in rows]


def are_right(tagger, gold):
    """For each column, whether each token is."""
    found = tagger.annotate([[token[0] for token in sentence] for sentence in gold])
    tokens = [token for sentence in gold for token in sentence]
    answers = ([tag for tags in column for tag in tags] for column in found.values())
    return [
        [tag == token[number] for tag, token in zip(tags, tokens, strict=True)]
        for number, tags in enumerate(answers, 1)
    ]


def percent(flags):
    return 100 * sum(flags) / len(flags)


def bench_base(folder):
    classical, aquinas = (
        sentences_of(f"evalatin-{name}.conllu", folder, ["upos", "lemma"])
        for name in ("classical", "aquinas")
    )
    cut = next(n for n in range(len(aquinas)) if sum(map(len, aquinas[:n])) >= 3000)
    base = mbtag.train(classical, column="2,lemma")
    taggers = {
        "classical": base,
        "Aquinas": mbtag.train(aquinas[:cut], column="2,lemma"),
        "adapted": mbtag.train(aquinas[:cut], column="2,lemma", base=base),
    }
    rows = [[name, *map(percent, are_right(one, aquinas[cut:]))] for name, one in taggers.items()]
    print(tabulate(rows, ["the rest of Aquinas", "upos", "lemma"], floatfmt=".2f"))


def bench_corrections(folder):
    """The corrections are the errors on a corpus's second half, by a model of its first."""
    rows = []
    for name in ("tr_imst", "fr_sequoia"):
        corpus = sentences_of(f"{name}-train.conllu", folder, COLUMNS)
        first, second = corpus[: len(corpus) // 2], corpus[len(corpus) // 2 :]
        before, after = (
            are_right(mbtag.train(some, column="2,3,lemma"), second) for some in (first, corpus)
        )
        held = (
            [now for was, now in zip(*pair, strict=True) if not was]
            for pair in zip(before, after, strict=True)
        )
        rows.append([name, *map(percent, held)])
    print(tabulate(rows, ["corrections that hold", *COLUMNS], floatfmt=".2f"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        bench_base(Path(name))
        bench_corrections(Path(name))

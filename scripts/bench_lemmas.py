"""Lemmas, and what text in another spelling costs. Name treebanks to run only those."""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import unpacked
from tabulate import tabulate

import mbtag
from mbtag.features.casing import lower, upper
from mbtag.features.letters import base_letter

TREEBANKS = ("en_ewt", "fr_sequoia", "hu_szeged", "la_perseus", "tr_imst", "vi_vtb")
FORM, LEMMA, UPOS = 1, 2, 3


def spellings(dotless: bool) -> dict[str, Callable[[str], str]]:
    def bare(word: str) -> str:
        return "".join(map(base_letter, word))

    return {
        "capitals": lambda word: upper(word, dotless),
        "lower case": lambda word: lower(word, dotless),
        "no accents": bare,
        "capitals, no accents": lambda word: bare(word).upper(),
    }


def read_words(path: Path) -> list[list[list[str]]]:
    blocks = path.read_text("utf-8").strip().split("\n\n")
    rows = ([line.split("\t") for line in block.split("\n")] for block in blocks)
    return [[row for row in sentence if row[0].isdigit()] for sentence in rows]


def accuracies(
    tagger: mbtag.Tagger, gold: list[list[list[str]]], respell: Callable[[str], str]
) -> tuple[float, float]:
    """Of UPOS and of lemmas, where the gold has one."""
    found = tagger.annotate([respell(row[FORM]) for row in sentence] for sentence in gold)
    scores = []
    for name, place in (("upos", UPOS), ("lemma", LEMMA)):
        right = [
            answer == row[place]
            for answers, sentence in zip(found[name], gold, strict=True)
            for answer, row in zip(answers, sentence, strict=True)
            if row[place] != "_"
        ]
        scores.append(sum(right) / len(right))
    return scores[0], scores[1]


def main() -> None:
    rows = []
    with TemporaryDirectory() as folder:
        for name in sys.argv[1:] or TREEBANKS:
            train, test = (
                unpacked(f"corpora/{name}-{part}.conllu.gz", Path(folder))
                for part in ("train", "test")
            )
            tagger = mbtag.train(train, column="upos,xpos,feats,lemma", tokeniser=False)
            gold = read_words(test)
            upos, lemmas = accuracies(tagger, gold, str)
            row = {"treebank": name, "UPOS": f"{upos:.2%}", "lemmas": f"{lemmas:.2%}"}
            for way, respell in spellings(name.startswith("tr_")).items():
                own_upos, own_lemmas = accuracies(tagger, gold, respell)
                row[way] = f"{(1 - own_upos) / (1 - upos):.2f} x, lemmas {own_lemmas:.1%}"
            rows.append(row)
    print(tabulate(rows, "keys"))


if __name__ == "__main__":
    main()

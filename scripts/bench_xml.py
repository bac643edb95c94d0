"""Tagging XML, against the same tokens as CoNLL-U and the same text as raw text."""

import re
import tempfile
from pathlib import Path
from xml.sax.saxutils import quoteattr

from measure import MBTAG, measure, output_of, rows, unpacked

TOKENS = 1_000_000  # roughly


def repeated(source: Path, copies: int) -> Path:
    """The document with its body that many times."""
    before, body, after = re.split("</?body>", source.read_text("utf-8"))
    target = source.with_name(f"long-{source.name}")
    target.write_text(f"{before}<body>{body * copies}</body>{after}", "utf-8")
    return target


def as_proiel(conllu: Path) -> Path:
    """With as many attributes as that treebank has."""
    target = conllu.with_suffix(".proiel.xml")
    with target.open("w", encoding="utf-8") as file:
        file.write("<proiel><source><div><sentence>\n")
        for number, row in enumerate(row for row in rows(conllu) if row[0].isdecimal()):
            if number and row[0] == "1":
                file.write("</sentence>\n<sentence>\n")
            file.write(
                f'        <token id="{number}" form={quoteattr(row[1])} citation-part="1.1.1" '
                f'lemma={quoteattr(row[2])} part-of-speech="{row[3]}" morphology="-s---mn--i" '
                f'head-id="{number + 1}" relation="sub" presentation-after=" "/>\n'
            )
        file.write("</sentence></div></source></proiel>\n")
    return target


def compare(name: str, model: Path, xml: Path, plain: Path, format: str, limit: int) -> None:
    ours = measure([*MBTAG, "tag", model, xml], 2)
    theirs = measure([*MBTAG, "tag", model, plain, "--format", format], 2)
    print(
        f"{name}: {ours.seconds:.2f} s in {ours.megabytes:.0f} MB, "
        f"{format} {theirs.seconds:.2f} s; "
        f"{ours.seconds / theirs.seconds:.1f} times as long "
        f"({ours.cpu_seconds / theirs.cpu_seconds:.1f} by CPU time), at most {limit}"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model, conllu, prose = folder / "en.mbt", folder / "novel.conllu", folder / "play.txt"
        output_of("train", unpacked("corpora/en_ewt-dev.conllu.gz", folder), "-o", model)
        novel = repeated(unpacked("files/tupper.xml.gz", folder), TOKENS // 43_000)
        play = repeated(unpacked("files/medea.xml.gz", folder), TOKENS // 7_000)
        output_of("convert", novel, "--to", "conllu", "-o", conllu)
        output_of("convert", play, "--to", "raw", "--model", model, "-o", prose)
        compare("tokenised TEI", model, novel, conllu, "conllu", 3)
        compare("PROIEL", model, as_proiel(conllu), conllu, "conllu", 3)
        compare("running-text TEI", model, play, prose, "raw", 2)


if __name__ == "__main__":
    main()

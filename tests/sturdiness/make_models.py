"""Make the models in models/ and record their answers: `python tests/sturdiness/make_models.py`.

Every later release must open these files, so none is ever overwritten. A new kind of model, or a
new stored field, gets a new name in `COMMANDS`. All are learnt from data/, and none is any good.
"""

import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

MODELS = Path(__file__).with_name("models")
DATA = Path(__file__).resolve().parents[2] / "data"

# The files that they name are those of `write_corpora`.
COMMANDS = {
    "forest": "train few.conllu",
    "tokeniser": "train few.conllu --recipe igtree",
    "chunks": "train chunks.tsv --column 3 --features 2 --lexicon lexicon.tsv",
    "igtree": "train few.conllu --no-tokeniser --recipe igtree",
    "mbt": "train few.conllu --no-tokeniser --recipe mbt",
    "frog": "train few.conllu --no-tokeniser --recipe frog",
    "beam": "train few.conllu --no-tokeniser --recipe igtree --beam 3 --clusters paths.tsv",
    "letters": "train hyphens.tsv --format letters",
    "lemma": "train few.conllu --no-tokeniser --column lemma",
    "treebank": "train few.conllu --no-tokeniser --column upos,xpos,feats,lemma",
    "morphology": "train few.conllu --no-tokeniser --column upos+feats",
    "encoder": "train few.conllu --no-tokeniser --encoder encoder",
    "adapted": "train few.conllu --no-tokeniser --base treebank.mbt --column xpos,lemma",
    "adapted-tags": "train few.conllu --no-tokeniser --base forest.mbt",
    "parser": "train trees.conllu --no-tokeniser --column upos,head,deprel",
    "spelling": "train accents.conllu --no-tokeniser --column upos,feats,lemma "
    "--lexicon forms.tsv --spelling letters.txt",
    "classifier": "classify train plurals.csv --ignore noun",
    "classifier-igtree": "classify train plurals.csv --ignore noun --learner igtree",
    "classifier-tribl": "classify train plurals.csv --learner 'tribl2 k=3 metric=mvdm' "
    "--metric noun=levenshtein --exemplar-weights length",
    "languages": "discover languages mixed.txt",
    "pos": "discover pos text.txt --classes 8",
    "thesaurus": "discover thesaurus text.txt --using pos.mbt",
    "senses": "discover senses repeated.txt --words words.txt --senses 2",
    "classes": "discover classes repeated.txt --words words.txt --classes 3 --using pos.mbt",
    "senses-graph": "discover senses repeated.txt --words words.txt",
    "classes-named": "discover classes repeated.txt --words words.txt --classes 3",
    "phrases": "discover phrases repeated.txt --longest 3 --min-count 20",
    "compounds": "discover compounds --counts counts.tsv --threshold 0",
    "paradigms": "discover paradigms text.txt",
    "topics": "discover topics text.txt",
    "morphs": "discover morphs text.txt",
    "brackets": "discover brackets text.txt --using pos.mbt",
}


def applying(name):
    """The arguments of the command whose output is recorded beside the model."""
    model = MODELS / f"{name}.mbt"
    if name.startswith("classifier"):
        return ["classify", "apply", model, DATA / "nouns.csv"]
    source = {"forest": "raw.txt", "chunks": "tagged.tsv", "letters": "words.txt"}
    source["spelling"] = "spellings.txt"
    return ["tag", model, MODELS / "inputs" / source.get(name, "text.txt")]


def write_corpora(folder):
    blocks = (DATA / "train.conllu").read_text("utf-8").strip().split("\n\n")
    rows = [[line.split("\t") for line in block.splitlines()] for block in blocks]
    rows = [[row for row in sentence if row[0].isdigit()] for sentence in rows]
    text = [" ".join(row[1] for row in sentence) for sentence in rows]
    counts = Counter(row[1].lower() for sentence in rows for row in sentence)
    nouns = Counter(row[1] for sentence in rows for row in sentence if row[3] == "NOUN")
    chunk = {"DET": "B-NP", "PRON": "B-NP", "ADJ": "I-NP", "NOUN": "I-NP", "VERB": "B-VP"}
    files = {
        "few.conllu": [block + "\n" for block in blocks[:12]],
        "trees.conllu": [
            b + "\n" for b in (DATA / "trees.conllu").read_text("utf-8").split("\n\n")[:4]
        ],
        "accents.conllu": [block.replace("the", "thé") + "\n" for block in blocks[:12]],
        "forms.tsv": ["geese\tNOUN goose", "fled\tVERB flee"],
        "letters.txt": ["u v"],
        "chunks.tsv": [
            "".join(f"{row[1]}\t{row[3]}\t{chunk.get(row[3], 'O')}\n" for row in sentence)
            for sentence in rows[:8]
        ],
        "lexicon.tsv": [f"{noun}\tI-NP" for noun, _ in nouns.most_common(10)],
        "paths.tsv": [f"{i % 4:02b}\t{word}" for i, word in enumerate(counts)][:30],
        "hyphens.tsv": (DATA / "hyphens_train.tsv").read_text("utf-8").splitlines()[::10],
        "plurals.csv": (DATA / "plurals.csv").read_text("utf-8").splitlines(),
        "text.txt": text,
        "repeated.txt": [
            f"{a} {b}" for step in range(1, 9) for a, b in zip(text, text[step:], strict=False)
        ],
        "mixed.txt": text + [line[::-1] for line in text],  # backwards is a second language
        "words.txt": [noun for noun, _ in nouns.most_common(8)],
        "counts.tsv": [f"{word}\t{20 * n}" for word, n in counts.most_common(80)]
        + ["gardentable\t1"],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n", "utf-8")


def write_encoder(folder):
    """A tiny one whose weights are all 0. It is of no use, so its model tags without torch."""
    from transformers import BertConfig, BertModel, BertTokenizer

    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a"]
    BertTokenizer({piece: i for i, piece in enumerate(vocabulary)}).save_pretrained(folder)
    sizes = {"hidden_size": 2, "intermediate_size": 2, "num_attention_heads": 1}
    model = BertModel(BertConfig(vocab_size=len(vocabulary), num_hidden_layers=3, **sizes))
    for weights in model.parameters():
        weights.data.zero_()
    model.save_pretrained(folder)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        write_corpora(Path(scratch))
        for name, line in COMMANDS.items():
            model = MODELS / f"{name}.mbt"
            if model.exists():
                print(f"{model.name} exists, and is left as it is")
                continue
            if "--encoder" in line:
                write_encoder(Path(scratch, "encoder"))
            command = [sys.executable, "-m", "mbtag"]
            arguments = [MODELS / a if a.endswith(".mbt") else a for a in shlex.split(line)]
            subprocess.run([*command, *arguments, "-o", model], cwd=scratch, check=True)
            with model.with_suffix(".out").open("xb") as output:
                subprocess.run([*command, *applying(name)], stdout=output, check=True)


if __name__ == "__main__":
    main()

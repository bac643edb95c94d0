"""The thesaurus, senses and semantic classes against gold sets, each beside its baseline.

`python scripts/bench_meaning.py [neighbours] [senses] [classes] [speed]`. By default all but the
last, which trains word2vec for about half a minute.
"""

import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from measure import MBTAG, ROOT, measure, output_of, rows, unpacked
from sklearn.metrics import adjusted_rand_score
from tabulate import tabulate

import mbtag

RAW = "discovery/raw_en.txt.gz"


def gold_rows(name):
    with tempfile.TemporaryDirectory() as folder:
        return rows(unpacked(f"discovery/{name}.tsv.gz", Path(folder)))


def neighbour_precision(model):
    return _precision(lambda word: [row["word"] for row in mbtag.similar(model, word)["similar"]])


def _precision(nearest_ten):
    """Of the nouns' ten nearest words that are in the gold set, the share with their supersense."""
    gold = dict(gold_rows("supersenses_en"))
    pairs = [(noun, other.lower()) for noun in gold for other in nearest_ten(noun)]
    hits = [gold[noun] == gold[other] for noun, other in pairs if other in gold]
    sizes = np.unique(list(gold.values()), return_counts=True)[1]
    chance = (sizes * (sizes - 1)).sum() / (len(gold) * (len(gold) - 1))
    return {"nouns": len(gold), "pairs": len(hits), "precision": np.mean(hits), "chance": chance}


def sense_scores(model, name):
    """Means over the words. One sense for each word, like chance, has an index of 0."""
    gold, by_word = gold_rows(name), defaultdict(list)
    for row, tags in zip(gold, model.tag_many([row[3].split(" ") for row in gold]), strict=True):
        by_word[row[0]].append((row[1], tags[int(row[2])]))
    columns = [list(zip(*pairs, strict=True)) for pairs in by_word.values()]
    n_senses = np.diff(model.model.labeller.chooser.candidates.offsets)
    return {
        "gold": name,
        "words": len(by_word),
        "tokens": len(gold),
        "adjusted Rand": np.mean([adjusted_rand_score(*pair) for pair in columns]),
        "senses found": np.mean([len(set(found)) for _, found in columns]),
        "true": np.mean([len(set(true)) for true, _ in columns]),
        "one sense: commonest 1,000": np.mean(n_senses[:1000] == 1),
        "all": np.mean(n_senses == 1),
    }


def class_scores(model, pairs):
    """Over the (word, category) pairs whose word has a class. One class has an index of 0."""
    tags = model.tag_many([[word] for word, _ in pairs])
    items = [(true, tag) for (_, true), (tag,) in zip(pairs, tags, strict=True) if tag != "_"]
    true, found = zip(*items, strict=True)
    return {
        "words": len(items),
        "categories": len(set(true)),
        "classes among them": len(set(found)),
        "all classes": model.model.labeller.n_classes,
        "adjusted Rand": adjusted_rand_score(true, found),
    }


def neighbours(raw):
    yield neighbour_precision(mbtag.discover("thesaurus", raw))


def senses(raw):
    for name in ("senses_coarse", "senses_semcor"):
        contexts = raw.with_name(f"{name}.txt")
        contexts.write_text("".join(row[3] + "\n" for row in gold_rows(name)), encoding="utf-8")
        yield sense_scores(mbtag.discover("senses", [raw, contexts]), name)


def classes(raw):
    ap = [(word, category) for name, category, word in gold_rows("categories_en") if name == "ap"]
    model = mbtag.discover("classes", raw)
    for name, pairs in (("AP", ap), ("supersenses", gold_rows("supersenses_en"))):
        yield {"gold": name, "options": "none", **class_scores(model, pairs)}
        words, n_classes = [word for word, _ in pairs], len({true for _, true in pairs})
        listed = mbtag.discover("classes", raw, words=words, classes=n_classes)
        yield {"gold": name, "options": "--words, --classes", **class_scores(listed, pairs)}


def speed(raw):
    """mbtag as a whole process, and word2vec without its start-up or its reading."""
    from gensim.models import Word2Vec

    model = raw.with_name("thesaurus.mbt")
    output_of("discover", "thesaurus", ROOT / "data/train.conllu", "-o", model)  # compiles
    seconds = measure([*MBTAG, "discover", "thesaurus", raw, "-o", model], repeats=2).seconds
    yield {"learner": "mbtag", "seconds": seconds, **neighbour_precision(mbtag.load(model))}
    sentences = [line.split() for line in raw.read_text("utf-8").lower().splitlines()]
    start = time.perf_counter()
    vectors = Word2Vec(sentences, sg=1, window=2, vector_size=100, epochs=5, workers=2).wv
    seconds = time.perf_counter() - start
    scores = _precision(lambda word: [other for other, _ in vectors.most_similar(word)])
    yield {"learner": "word2vec", "seconds": seconds, **scores}


def main(names):
    parts = {part.__name__: part for part in (neighbours, senses, classes, speed)}
    with tempfile.TemporaryDirectory() as folder:
        raw = unpacked(RAW, Path(folder))
        for name in names or list(parts)[:-1]:
            print(tabulate(parts[name](raw), "keys", "github", floatfmt=".3f"), end="\n\n")


if __name__ == "__main__":
    main(sys.argv[1:])

"""`tag --keep`: filled cells stay, and the blanks are filled with their help."""

import random

import pytest

import mbtag as library

RECIPES = [{}, {"recipe": "igtree"}, {"recipe": "mbt"}, {"recipe": "igtree", "beam": 3}]


def rows_of(text):
    return [line.split("\t") for line in text.splitlines() if line[:1].isdigit()]


def test_filled_cells_of_a_treebank_stay_and_the_others_are_filled(mbtag, data, treebank):
    rng, lines = random.Random(0), []
    for line in (data / "test.conllu").read_text().splitlines():
        cells = line.split("\t")
        if len(cells) == 10:
            cells[2] = rng.choice(["_", "mine"])
            cells[3] = rng.choice(["_", "_", "X", "VERB", "NEW"])
            cells[5] = rng.choice(["_", "Mine=Yes"])
        lines.append("\t".join(cells))
    text = "\n".join(lines) + "\n"
    output = mbtag("tag", treebank, "--keep", "--confidence", input=text).stdout
    for before, after in zip(rows_of(text), rows_of(output), strict=True):
        if before[0].isdigit():
            assert all(old in ("_", new) for old, new in zip(before[:9], after, strict=False))
            assert "_" not in after[2:4]
            assert before[3] == "_" or "Confidence=1.000" in after[9].split("|")


@pytest.mark.parametrize("options", RECIPES)
def test_a_given_tag_is_context_for_its_neighbour(tagged, options):
    corpus = [
        [(f"{tag}{i % 40}", tag), ("x", f"AFTER_{tag}"), (f"w{i}", "W")]
        for i in range(200)
        for tag in "AB"
    ]
    tagger = library.train(corpus, **options)
    assert tagged(tagger, "?/A x w1\n", "a.txt", keep=True) == "?/A x/AFTER_A w1/W\n"
    assert tagged(tagger, "?/B x w1\n", "a.txt", keep=True) == "?/B x/AFTER_B w1/W\n"


def test_later_columns_follow_a_given_tag(tagged):
    corpus = [[("leaves", "NOUN", "plural")], [("leaves", "VERB", "present")]] * 5
    tagger = library.train(corpus, column="2,3")
    text = "leaves\tNOUN\n\nleaves\tVERB\t_\n\nleaves\tVERB\tmine\n"
    expected = "leaves\tNOUN\tplural\n\nleaves\tVERB\tpresent\n\nleaves\tVERB\tmine\n"
    assert tagged(tagger, text, "a.tsv", keep=True) == expected


def test_a_sum_is_completed_by_a_tag_that_agrees(tagged, data):
    tagger = library.train(data / "train.conllu", column="upos+feats", tokeniser=False)
    text = "1\towls\t_\tVERB\t_\t_\t_\t_\t_\t_\n2\towls\t_\t_\t_\tMine=Yes\t_\t_\t_\t_\n\n"
    first, second = rows_of(tagged(tagger, text, "a.conllu", keep=True))
    assert f"VERB+{first[5]}" in tagger.model.labeller.tags.tolist()
    assert (first[3], second[3], second[5]) == ("VERB", "NOUN", "Mine=Yes")


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "The owl/X and/or/_ ./_\n", "The/DET owl/X and/or/{} ./PUNCT\n"),
        ("a", "The\nowl\tX\n.\n", "The\tDET\nowl\tX\n.\tPUNCT\n"),
        ("a.tsv", "The\t\r\nowl\t X \r\n.\t_\r\n", "The\tDET\r\nowl\t X \r\n.\tPUNCT\r\n"),
        ("a.tsv", "The\n.\n", "The\tDET\n.\tPUNCT\n"),
        ("a.conll", "The _\nowl   X\n. _\n", "The DET\nowl   X\n. PUNCT\n"),
        ("a.tsv", "The\t_\t0.5\nowl\tNOUN\t0.9\n", "The\tDET\t0.5\nowl\tNOUN\t0.9\n"),
        ("a.tsv", "The\tthe\n.\t.\n", "The\tthe\tDET\n.\t.\tPUNCT\n"),
        ("a.tsv", "word\ttag\nThe\t\nowl\tX\n", "word\ttag\nThe\tDET\nowl\tX\n"),
        ("a.vrt", "<s>\nThe\nowl\tX\n</s>\n", "<s>\nThe\tDET\nowl\tX\n</s>\n"),
    ],
)
def test_every_layout_keeps_its_cells(tagged, upos, name, text, expected):
    output = tagged(upos, text, name, keep=True)
    assert output in {expected.format(tag) for tag in upos.model.labeller.tags.tolist()}
    assert tagged(upos, output, name, keep=True) == output


def test_features_stand_before_the_kept_column(tagged):
    tagger = library.train([[("a", "N", "n"), ("a", "V", "v")]] * 5, column=3, features=2)
    assert tagged(tagger, "a\tN\tv\na\tV\n", "a.tsv", keep=True) == "a\tN\tv\na\tV\tv\n"
    assert tagged(tagger, "a/N/v a/V\n", "a.txt", keep=True) == "a/N/v a/V/v\n"


def test_a_word_list_keeps_its_answers(tagged, data):
    tagger = library.train(data / "hyphens_train.tsv", format="letters")
    (answer,) = tagged(tagger, "window\n", "a.tsv").splitlines()
    output = tagged(tagger, "table\tt-able\nwindow\n", "a.tsv", keep=True)
    assert output.splitlines() == ["table\tt-able", answer]


@pytest.mark.parametrize("recipe", ["forest", "igtree"])
@pytest.mark.parametrize("span", [("B-X", "I-X", "I-X"), ("B-X", "I-X", "E-X")])
def test_a_given_tag_inside_a_span_gets_its_span(recipe, span):
    words = ["a", "b", "c"]
    corpus = [[*zip(words, "OOO", strict=True), (f"w{i}", "O")] for i in range(50)]
    corpus += [[*zip("xyz", span, strict=True), (f"w{i}", "O")] for i in range(50)]
    tagger = library.train(corpus, recipe=recipe)
    assert tagger.tag(words) == ["O"] * 3
    tags = tagger.tag(words, keep=[None, "I-X", None])
    assert tags[:2] == ["B-X", "I-X"]
    assert tags[2] == "E-X" or "E-X" not in span

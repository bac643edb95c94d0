"""`train --base`."""

import pytest

import mbtag as library
from mbtag.base.sentences import Sentences


def sentences_in(path, *places):
    blocks = path.read_text().strip().split("\n\n")
    rows = ([line.split("\t") for line in block.splitlines()] for block in blocks)
    return [[tuple(r[i] for i in (1, *places)) for r in some if r[0].isdigit()] for some in rows]


def accuracy(tagger, gold):
    return library.evaluate(tagger, gold)["accuracy"]


@pytest.mark.parametrize("recipe", ["forest", "igtree"])
def test_a_base_helps_across_tag_sets_and_leaks_none_of_its_tags(data, upos, recipe):
    def renamed(name):
        corpus = sentences_in(data / name, 3)
        return [[(word, tag.lower()) for word, tag in sentence] for sentence in corpus]

    small, test = renamed("test.conllu")[:8], renamed("train.conllu")
    adapted, alone = (library.train(small, base=base, recipe=recipe) for base in (upos, None))
    assert accuracy(adapted, test) > accuracy(alone, test) + 0.1
    assert all(tag.islower() for tag in adapted.model.labeller.tags.tolist())
    assert accuracy(adapted, small) == 1


def test_a_new_convention_wins_and_tags_that_the_corpus_lacks_survive(upos):
    small = [[("the", "ARTICLE"), (noun, "NOUN"), (".", "PUNCT")] for noun in ("owl", "cat", "dog")]
    adapted = library.Tagger.from_bytes(library.train(small, base=upos).to_bytes())
    words = ["the", "owl", "and", "the", "cat", "."]
    assert adapted.tag(words) == ["ARTICLE", "NOUN", "CCONJ", "ARTICLE", "NOUN", "PUNCT"]
    assert adapted.tag(words, keep=["DET", *[None] * 5])[0] == "DET"
    assert all(0.99 < sum(tags.values()) < 1.01 for tags in adapted.rank(words, 20))


def test_one_file_keeps_the_columns_and_the_tokeniser(mbtag, data, tmp_path):
    base, small, new = tmp_path / "base.mbt", tmp_path / "small.conllu", tmp_path / "new.mbt"
    old = library.train(data / "train.conllu", column="upos,feats,lemma")
    old.save(base)
    rows = sentences_in(data / "test.conllu", 2, 3)
    small.write_text(
        "".join(
            "".join(f"{i}\t{w}\t{lemma}\t{tag}" + "\t_" * 6 + "\n" for i, (w, lemma, tag) in some)
            + "\n"
            for some in (enumerate(sentence, 1) for sentence in rows)
        )
    )
    mbtag("train", small, "--base", base, "-o", new)
    base.unlink()
    tagger = library.load(new)
    assert tagger.columns == old.columns
    assert (tagger.model.tokeniser == old.model.tokeniser).all()
    words = ["The", "owls", "slept", "."]
    assert tagger.tag(words, "feats") == old.tag(words, "feats")  # blank in the small corpus
    assert "# text = The owl sleeps." in mbtag("tag", new, input="The owl sleeps.\n").stdout
    assert "The base model says" in mbtag("explain", new, "The owl sleeps .").stdout
    assert "NOUN" in mbtag("inspect", new, "--word", "owl").stdout


def test_lemmas_alone_bring_along_the_columns_that_their_base_reads(data, treebank):
    adapted = library.train(data / "test.conllu", column="lemma", base=treebank)
    alone = library.train(data / "test.conllu", column="lemma")
    assert adapted.columns == ("lemma",)
    assert accuracy(adapted, data / "train.conllu") > accuracy(alone, data / "train.conllu")


def test_spans_stay_well_formed_and_features_reach_the_base(data):
    def chunked(sentence):
        inside = [tag in ("DET", "ADJ", "NOUN") for _, tag in sentence]
        marks = zip(sentence, inside, [False, *inside], strict=False)
        return [(*token, ("I-NP" if was else "B-NP") if now else "O") for token, now, was in marks]

    big, small = (
        list(map(chunked, sentences_in(data / name, 3))) for name in ("train.conllu", "test.conllu")
    )
    adapted = library.train(small[:4], base=library.train(big, features=2))
    for tags in adapted.tag_many([[token[:2] for token in reversed(one)] for one in big]):
        assert ("O", "I-NP") not in zip(["O", *tags], tags, strict=False)


def test_an_adapted_model_can_be_adapted_again_from_one_sentence(upos):
    once = library.train([[("zorp", "ADP")]], base=upos)
    twice = library.train([[("the", "DET"), ("owl", "VERB")]], base=once)
    assert twice.tag(["the", "owl", "."]) == ["DET", "VERB", "PUNCT"]
    assert not twice.model.labeller.label(Sentences.of([])).ids.size


def test_a_base_for_another_column_is_refused(data, upos):
    with pytest.raises(library.UsageError, match="of no use for lemma"):
        library.train(data / "test.conllu", column="lemma", base=upos)

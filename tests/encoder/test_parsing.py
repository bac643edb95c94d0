"""A parser with an encoder."""

import gzip

import mbtag


def test_the_parser_gains_and_explains_it(shared, name, tmp_path):
    blocks = gzip.decompress((shared / "corpora/en_ewt-dev.conllu.gz").read_bytes()).split(b"\n\n")
    train, test = tmp_path / "train.conllu", tmp_path / "test.conllu"
    train.write_bytes(b"\n\n".join(blocks[::10]) + b"\n\n")
    test.write_bytes(b"\n\n".join(blocks[5::10]) + b"\n\n")
    options = {"column": "head,deprel", "features": "feats"}
    plain = mbtag.train(train, **options)
    parser = mbtag.Tagger.from_bytes(mbtag.train(train, encoder=name, **options).to_bytes())
    assert mbtag.evaluate(parser, test)["las"] > mbtag.evaluate(plain, test)["las"] + 0.02
    words = [(word, "_") for word in ("We", "saw", "an", "owl", ".")]
    (report,) = mbtag.explain(parser, words, position=4)
    assert any("encoder" in one["pattern"] for move in report["moves"] for one in move["patterns"])
    assert parser.tag(words * 120).count("0") == 1  # longer than the pointer's block

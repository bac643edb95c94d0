"""train, tag, eval and inspect, as real processes."""

import gzip
import json
import os
import re
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

DATA = Path(__file__).parents[2] / "data"
COMMAND = [sys.executable, "-m", "mbtag"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
CHUNKS = "the DT B-NP\nowl NN I-NP\nsleeps VBZ B-VP\n\na DT B-NP\nfox NN I-NP\nhunts VBZ B-VP\n\n"


@pytest.fixture(scope="module")
def train(mbtag, tmp_path_factory):
    def run(corpus, *options):
        path = tmp_path_factory.mktemp("model") / "model.mbt"
        recipe = () if "--recipe" in options else ("--recipe", "igtree")
        mbtag("train", "-o", path, *recipe, *options, input=corpus)
        return path

    return run


@pytest.fixture(scope="module")
def model(train):
    return train("", DATA / "train.conllu")


def tags_in(conllu, field=3):
    rows = [line.split("\t") for line in conllu.splitlines()]
    return [row[field] for row in rows if row[0].isdecimal()]


def test_eval_counts_what_tag_writes(mbtag, model, tmp_path):
    gold, output = DATA / "test.conllu", tmp_path / "tagged.conllu.gz"
    mbtag("tag", model, gold, "-o", output)
    pairs = zip(
        tags_in(gold.read_text()),
        tags_in(gzip.decompress(output.read_bytes()).decode()),
        strict=True,
    )
    right = [first == second for first, second in pairs]
    for arguments in ([model], ["--tagged", output]):
        report = json.loads(mbtag("eval", *arguments, gold, "--json").stdout)
        assert (report["tokens"], report["correct"]) == (len(right), sum(right))
    assert 0.8 < report["accuracy"] < 1
    assert "unknown accuracy" in mbtag("eval", model, gold).stdout
    assert (
        "same tokens" in mbtag("eval", "--tagged", output, DATA / "train.conllu", status=1).stderr
    )


def test_stored_tags_do_not_matter(mbtag, model):
    inputs = [
        "The owl sleeps .\n",
        "The/VERB owl/ADP sleeps/DET ./X\n",
        "The/at owl/nn sleeps/v ./.\n",
    ]
    for text in inputs:
        assert mbtag("tag", model, input=text).stdout == "The/DET owl/NOUN sleeps/VERB ./PUNCT\n"


def test_extras_in_each_format(mbtag, train):
    model = train("a/X " * 3 + "\nb/Y|Z\n")
    command = ["tag", model, "--confidence", "--n-best", "1", "--mark-unknown"]
    token = mbtag(*command, input="a a\n").stdout.split()[1]
    assert re.fullmatch(r"a/X/([01]\.\d{3})/X:\1/known", token)
    assert mbtag(*command, input="q\n").stdout.endswith("\tunknown\n")
    tagged = mbtag(*command, input="1\tb" + "\t_" * 8 + "\n").stdout
    assert tags_in(tagged, 4) == ["Y|Z"]
    assert tags_in(tagged, 9) == [r"Confidence=1.000|NBest=Y\pZ:1.000|Word=known"]


def test_a_cascade_in_columns_and_conllu(mbtag, train):
    pos, chunk = train(CHUNKS, "--column", "2"), train(CHUNKS, "--features", "2")

    def cascade(text):
        return mbtag("tag", chunk, input=mbtag("tag", pos, input=text).stdout).stdout

    assert cascade("a\nowl\nhunts\n") == "a\tDT\tB-NP\nowl\tNN\tI-NP\nhunts\tVBZ\tB-VP\n"
    conllu = "".join(f"{i}\t{word}" + "\t_" * 8 + "\n" for i, word in [(1, "a"), (2, "owl")])
    assert tags_in(cascade(conllu), 9) == ["Chunk=B-NP", "Chunk=I-NP"]
    assert "xpos as a feature" in mbtag("tag", chunk, input=conllu, status=1).stderr
    assert "column 2 as a feature" in mbtag("tag", chunk, input="a\nowl\n", status=1).stderr
    assert json.loads(mbtag("eval", chunk, "--json", input=CHUNKS).stdout)["span_f1"] == 1


def test_conlleval_style_files(mbtag):
    result = mbtag(
        "eval", "--tagged", "-", "--json", input="a B-NP B-NP\nb I-NP B-NP\nc B-VP I-VP\n"
    )
    assert json.loads(result.stdout)["span_f1"] == 0.4


def test_the_same_model_from_any_spelling_of_a_file(train):
    clean = "Owls\tNOUN\n\u00fcber\tADP\n\n"
    saved = "\ufeffOwls\tNOUN\r\nu\u0308ber\tADP\r\n"
    assert train(clean).read_bytes() == train(gzip.compress(saved.encode())).read_bytes()


def test_nfd_is_known_and_odd_tags_survive(mbtag, train):
    model = train("\u00fcber\tN(soort,ev)\nb\tA;B\nc\t.\nHà Nội\ta b\n")
    command = ["tag", model, "--mark-unknown", "--format", "columns"]
    tagged = mbtag(*command, input="u\u0308ber\nb\nc\nHà Nội\n").stdout
    expected = ["u\u0308ber\tN(soort,ev)", "b\tA;B", "c\t.", "Hà Nội\ta b"]
    assert tagged.splitlines() == [f"{line}\tknown" for line in expected]


@pytest.mark.parametrize("corpus", ["a/X b/X\n", "a/X b/Y\n" * 50])
def test_a_single_tag_or_no_rare_words(mbtag, train, corpus):
    assert mbtag("tag", train(corpus), input="a new one\n").stdout.startswith("a/X new/")


def test_missing_tags_are_counted(mbtag, tmp_path):
    corpus = "1\ta\t_\tX" + "\t_" * 6 + "\n2\tb" + "\t_" * 8 + "\n"
    result = mbtag("train", "-o", tmp_path / "m", "-p", "df", "--json", input=corpus)
    assert json.loads(result.stdout)["missing_tags"] == 1
    report = json.loads(mbtag("eval", tmp_path / "m", "--json", input=corpus).stdout)
    assert (report["tokens"], report["missing_tags"], report["accuracy"]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("corpus", "options", "status", "message"),
    [
        ("", [], 1, "empty"),
        ("".join(f"a\tT{i}\n" for i in range(70_000)), [], 1, "column is probably wrong"),
        ("a\tX\n", ["--column", "3"], 1, "<stdin>:1: expected column 3"),
        ("a\tX\n", ["--column", "xpos"], 2, "not CoNLL-U"),
        ("a\tX\tY\n", ["--features", "3"], 2, "both tag and feature"),
        ("", ["nowhere.tsv"], 1, "nowhere.tsv: No such file"),
    ],
    ids=range(6),
)
def test_training_is_refused(mbtag, tmp_path, corpus, options, status, message):
    command = ["train", "--recipe", "igtree", "-o", tmp_path / "m", *options]
    assert message in mbtag(*command, input=corpus, status=status).stderr
    assert not list(tmp_path.iterdir())


def test_inputs_are_never_overwritten(mbtag, model, tmp_path):
    corpus = tmp_path / "corpus"
    corpus.write_text("a/X\n")
    for command in (["train"], ["tag", model], ["train", "--lexicon"]):
        assert "also an input" in mbtag(*command, corpus, "-o", corpus, status=2).stderr
    assert corpus.read_text() == "a/X\n"


@pytest.mark.parametrize("command", ["train", "discover pos", "classify train"])
def test_a_forgotten_model_name_costs_no_corpus(mbtag, tmp_path, command):
    files = [tmp_path / "a.tsv", tmp_path / "b.tsv"]
    for file in files:
        file.write_text("a\tX\n")
    assert "is no model" in mbtag(*command.split(), "-o", *files, status=2).stderr
    assert files[0].read_text() == "a\tX\n"


def test_bad_models_are_told_apart(mbtag, model, tmp_path):
    good = model.read_bytes()
    for message, content in {
        "cut off": good[:-9],
        "altered": good[:-9] + b"x" + good[-8:],
        "newer": good[:8] + b"\x63" + good[9:],
        "if this is a corpus": b"a/X b/Y\n",
    }.items():
        (tmp_path / "m").write_bytes(content)
        assert message in mbtag("tag", tmp_path / "m", status=1).stderr


def test_inspect(mbtag, model, train, tmp_path):
    assert json.loads(mbtag("inspect", model, "--json").stdout)["column"] == "upos"
    assert "VERB" in mbtag("inspect", model, "--word", "walks").stdout
    (tmp_path / "recipe").write_text(mbtag("inspect", model, "--recipe").stdout)
    again = train("", DATA / "train.conllu", "--recipe", tmp_path / "recipe")
    assert again.read_bytes() == model.read_bytes()


def test_one_endless_sentence_on_any_number_of_threads(mbtag, model):
    text = "owl\n" * 200_000 + "".join(f"w{i}\n" for i in range(300_000))
    outputs = {
        mbtag("tag", model, input=text, env={**os.environ, "MBTAG_THREADS": n}).stdout for n in "13"
    }
    assert [output.count("\t") for output in outputs] == [500_000]


@pytest.mark.parametrize("sentence", [b"The owl sleeps\n", b"owl\nsleeps\n\n", b"<s>\nowl\n</s>\n"])
def test_an_open_pipe_is_answered_at_once_and_ctrl_c_is_quiet(model, sentence):
    def reset_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits it as ignored

    with subprocess.Popen([*COMMAND, "tag", model], preexec_fn=reset_ctrl_c, **PIPES) as process:
        for _ in range(3):
            os.write(process.stdin.fileno(), sentence)
            assert select.select([process.stdout], [], [], 120)[0]
            assert b"NOUN" in os.read(process.stdout.fileno(), 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        assert b"Traceback" not in process.stderr.read()


def test_a_closed_pipe_is_quiet(model, tmp_path):
    (tmp_path / "text").write_text("The owl sleeps .\n" * 200_000)
    with subprocess.Popen([*COMMAND, "tag", model, tmp_path / "text"], **PIPES) as process:
        assert process.stdout.readline().startswith(b"The/DET")
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (0, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on file size")
def test_a_disk_that_fills_leaves_no_half_model(mbtag, model, tmp_path):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    command = ["train", DATA / "train.conllu", "--recipe", "igtree", "-o", tmp_path / "m"]
    assert "m: File too large" in mbtag(*command, status=1, preexec_fn=limit).stderr
    assert not list(tmp_path.iterdir())


def test_help_starts_with_the_main_commands(mbtag):
    listing = mbtag("--help").stdout.split("Start here:")[1].splitlines()[1:4]
    assert [line.split()[0] for line in listing] == ["train", "tag", "eval"]
    assert "No such command" in mbtag("options", status=2).stderr


def test_a_lexicon_and_clusters_speak_for_unseen_words(mbtag, tmp_path):
    tags = {f"w{i * 7919 % 1000:03}": "XY"[i // 2 % 2] for i in range(120)}
    seen, unseen = list(tags)[:100], list(tags)[100:]
    corpus = "".join(f"{word}\t{tags[word]}\n\n" for word in seen)
    gold = "".join(f"{word}\t{tags[word]}\n\n" for word in unseen)
    lists = {
        "--lexicon": [f"{word} {tag}" for word, tag in tags.items()],
        "--clusters": [f"{'XY'.index(tag)}01\t{word}\t1" for word, tag in tags.items()],
    }
    for option, lines in lists.items():
        (tmp_path / "list").write_text("\n".join(lines))
        mbtag("train", option, tmp_path / "list", "-o", tmp_path / "m", input=corpus)
        report = json.loads(mbtag("eval", tmp_path / "m", "--json", input=gold).stdout)
        assert report["unknown_accuracy"] == 1

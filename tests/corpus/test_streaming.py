"""Chunk boundaries, read sizes and threads change nothing, and the limits hold."""

import re
from contextlib import contextmanager, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mbtag.base.errors import DataError, MbtagError
from mbtag.base.parallel import in_order
from mbtag.corpus import chunks
from mbtag.corpus.sources import Source

words = st.text("ab/#é字_\u00a0", min_size=1, max_size=11)
corpora = st.lists(st.lists(words, min_size=1, max_size=5), min_size=1, max_size=12)


@contextmanager
def trickle(chunk_size, read_size, n_threads):
    """Small chunks from a source that, like a slow pipe, has a few bytes at a time."""
    read = Source.read
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "CHUNK_SIZE", chunk_size)
        patch.setattr("mbtag.corpus.reading.CHUNK_SIZE", chunk_size)
        patch.setattr(Source, "read", lambda self, size: read(self, min(size, read_size)))
        patch.setattr(Source, "has_more", lambda self, patience=0: bool(patience))
        patch.setenv("MBTAG_THREADS", str(n_threads))
        yield


def spelled(format, sentences, line_end, label=None):
    """The slow twin of the writers."""
    lines = []
    for sentence in sentences:
        tags = [label(word) if label else None for word in sentence]
        pairs = list(zip(sentence, tags, strict=True))
        if format == "text":
            lines.append(" ".join(f"{word}/{tag or 'OLD'}" for word, tag in pairs))
        elif format == "conllu":
            rows = [f"{i}\t{w}\t_\t{t or '_'}" + "\t_" * 6 for i, (w, t) in enumerate(pairs, 1)]
            lines += ["# c", *rows, ""]
        else:
            rows = [f"{word}\tOLD" + (f"\t{tag}" if tag else "") for word, tag in pairs]
            lines += ["<s>", *rows, "</s>"] if format == "vertical" else [*rows, " "]
    return line_end.join(lines) + line_end


@pytest.mark.parametrize("format", ["text", "columns", "vertical", "conllu"])
@given(
    corpora,
    st.sampled_from(["\n", "\r\n"]),
    st.integers(300, 400),
    st.integers(1, 300),
    st.integers(1, 3),
)
def test_round_trip(read, tag, format, sentences, line_end, chunk_size, read_size, n_threads):
    def label(word):
        return "T" * 4 * len(word)

    content, name = spelled(format, sentences, line_end), format.replace("text", "tagged")
    with trickle(chunk_size, read_size, n_threads):
        assert read(content, tagged=False, format=name) == sentences
        tagged = tag(content, label=label, format=name, batch_size=read_size)
    assert tagged == spelled(format, sentences, line_end, label)


@pytest.mark.parametrize("separator", [" ", "\n"])
def test_a_long_sentence_is_cut_at_the_same_places_for_any_read_size(read, separator):
    content = "a b\n\n".replace(" ", separator) + separator.join(map(str, range(400)))
    format = "text" if separator == " " else "columns"
    results = []
    for read_size in (1, 7, 64, 1000):
        with trickle(100, read_size, 2):
            results.append(read(content, tagged=False, format=format))
    assert all(result == results[0] for result in results)
    assert len(results[0]) > 10
    assert [word for sentence in results[0] for word in sentence] == content.split()


PIECES = ["a", "1", "1-2", "\t", "\t_" * 8, " ", "\n", "\r", "/", "<s>", "</s>", "#", "\ufeff", "-"]


@pytest.mark.parametrize("format", [None, "text", "columns", "vertical", "conllu"])
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_input_gives_a_result_or_a_message(read, tag, format, content):
    with suppress(MbtagError):
        assert all(word for sentence in read(content, format=format) for word, _ in sentence)
    with suppress(MbtagError):
        tagged = tag(content, label=lambda _: "@", format=format)
        n_tokens = sum(map(len, read(content, tagged=False, format=format)))
        assert tagged.count("@") == n_tokens


def test_errors_in_later_chunks_have_the_right_line(read):
    with trickle(64, 64, 2), pytest.raises(DataError, match=":201: expected 2"):
        read("a\tX\n\n" * 100 + "b\n")


def test_a_token_may_hold_64_kib(tag):
    assert tag("a " + "x" * 65536 + " b\n").endswith("x/L65536 b/L1\n")
    with pytest.raises(DataError, match=":2: a token may hold 64 KiB"):
        tag("a b c\nd " + "x" * 65537 + "\n")


def test_a_line_may_hold_16_mib(tag):
    line = ("x" * 1023 + " ") * (1 << 14)
    assert len(re.findall("/L1023", tag("a b\n" + line + "\n"))) == 1 << 14
    for longer in (line + "x\n", "x" * (17 << 20)):
        with pytest.raises(DataError, match=":2: a line may hold 16 MiB"):
            tag("a b\n" + longer, format="text")


def test_the_pipeline_reads_only_a_little_ahead(monkeypatch):
    monkeypatch.setenv("MBTAG_THREADS", "3")
    jobs = iter(range(10_000))
    results = in_order(lambda job: -job, jobs)
    assert [next(results) for _ in range(50)] == [-job for job in range(50)]
    results.close()
    assert next(jobs) < 60

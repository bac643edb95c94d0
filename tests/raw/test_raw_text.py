"""Raw text: the learnt tokeniser, the general one, and the CoNLL-U that comes out."""

import random
import re
import subprocess
import sys
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mbtag.api.prose import train_tokeniser
from mbtag.api.tagger import Tagger
from mbtag.api.train import train
from mbtag.base.errors import DataError, ModelError
from mbtag.corpus.prose.units import units_of
from mbtag.corpus.reading import read_corpus, rewrite
from mbtag.corpus.request import ReaderOptions, Request
from mbtag.corpus.spacing import Tokens
from mbtag.tasks.tokenising.packing import compress, decompress
from mbtag.tasks.tokenising.splits import SplitRule, splits_for
from mbtag.tasks.tokenising.training import learn_tokeniser

DATA = Path(__file__).parents[2] / "data"
PROSE = "We didn't book a table, but the cook\nfound one. The owl sleeps.\n\nOwls hunt at night.\n"
NAMES = ("Ann", "Bob", "Cyril", "Dora", "Emil")
WORDS = [
    "We did n't book a table , but the cook found one .",
    "The owl sleeps .",
    "Owls hunt at night .",
]


@pytest.fixture(scope="module")
def tagger():
    return train([DATA / "train.conllu"])


@pytest.fixture(scope="module")
def model_file(tagger, tmp_path_factory):
    path = tmp_path_factory.mktemp("raw") / "en.mbt"
    tagger.save(path)
    return path


@pytest.fixture(scope="module")
def answer(tagger, tmp_path_factory):
    path = tmp_path_factory.mktemp("prose") / "prose.txt"

    def run(text, **changes):
        path.write_bytes(text.encode())
        request = tagger.model.request("raw")._replace(**changes)
        return b"".join(map(bytes, rewrite(tagger.model.label, [path], request))).decode()

    return run


def rebuilt(conllu):
    """The text, from the token lines alone. Each `# text` must agree with them."""
    text = ""
    for block in conllu.split("\n\n")[:-1]:
        sentence, covered, n_words = "", 0, 0
        for row in (line.split("\t") for line in block.split("\n") if line[0] != "#"):
            assert len(row) == 10 and all(row)
            first, _, last = row[0].partition("-")
            assert int(first) == n_words + 1
            n_words += not last
            if int(first) > covered:
                sentence += row[1] + " " * ("SpaceAfter=No" not in row[9])
                covered = int(last or first)
        assert f"\n# text = {sentence.rstrip(' ')}\n" in block
        text += sentence
    return text


def treebank(path, sentences):
    """Tokens are parted by `|`, end in `~` if no space follows, and may be `du=de+le`."""
    lines = []
    for sentence in sentences:
        number = 1
        for token in sentence.split("|"):
            form, _, parts = token.removesuffix("~").partition("=")
            misc = "SpaceAfter=No" if token.endswith("~") else "_"
            words = parts.split("+") if parts else [form]
            if parts:
                lines.append(
                    f"{number}-{number + len(words) - 1}\t{form}" + "\t_" * 7 + f"\t{misc}"
                )
            for word in words:
                lines.append(f"{number}\t{word}\t_\tX" + "\t_" * 5 + f"\t{'_' if parts else misc}")
                number += 1
        lines.append("")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return train([path], recipe="igtree")


def test_prose_is_split_as_the_corpus_is(tagger):
    assert tagger.tokenise(PROSE) == list(map(str.split, WORDS))
    assert tagger.tokenise("We didn’t book a table.")[0][1:3] == ["did", "n’t"]
    assert tagger.tokenise(" \n\n") == []


def test_a_mark_of_direction_before_a_word_is_no_token(tagger):
    assert tagger.tokenise("We \u200ebook a table.") == [["We", "book", "a", "table", "."]]


def test_line_breaks_end_paragraphs_only_in_text_that_is_not_wrapped(tagger):
    long_line = "the owl sleeps and " * 12 + "dreams."
    assert tagger.tokenise(f"The owl\n{long_line}\n\nThe owl\nsleeps.")[::2] == [
        ["The", "owl"],
        ["The", "owl", "sleeps", "."],
    ]
    wrapped = "The owl\nsleeps.\n" * 100 + long_line
    assert tagger.tokenise(wrapped) == tagger.tokenise(wrapped.replace("\n", " "))


def test_a_sentence_on_each_line_needs_no_full_stops(tagger):
    lines = ["The owl", "The owl sleeps in the garden", "The cook", "The cook found a table"] * 2
    lines.append("The owl watches the garden from the roof of the station")
    assert tagger.tokenise("\n".join(lines)) == [line.split() for line in lines]
    run_on = "\n".join(lines).lower()
    assert tagger.tokenise(run_on) == tagger.tokenise(run_on.replace("\n", " "))


def test_full_lines_among_short_paragraphs_are_wrapped(tagger):
    text = "The owl\nThe cook\n" * 4 + "The cook watches the garden on\nTuesday"
    assert tagger.tokenise(text)[-1][-2:] == ["on", "Tuesday"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_wrapped_chinese_has_no_spaces_at_its_line_ends(answer, line_end):
    text = "我们喜欢北京，他们喜欢上海。" * 4
    lines = ["第一章", *(text[i : i + 19] for i in range(0, len(text), 19))]
    wrapped = answer(line_end.join(lines), tokeniser=None)
    assert rebuilt(wrapped).split() == ["第一章", text]


def test_sentence_ids_stay_unique_over_several_files(mbtag, tmp_path):
    (story := tmp_path / "story.txt").write_text("The owl sleeps.\n")
    output = mbtag("convert", story, story, "--format", "raw", "--to", "conllu").stdout
    assert [line for line in output.split("\n") if "sent_id" in line] == [
        "# sent_id = 1-1",
        "# sent_id = 2:1-1",
    ]
    assert output.startswith(f"# newdoc id = {story}\n") and output.count("# newdoc") == 2


def test_signs_that_the_corpus_lacks_stand_alone_and_addresses_stay_whole(tagger):
    words = tagger.tokenise("«Owls» (see http://a.org/b?c=1, or ann.b@c.org)")[0]
    assert "|".join(words) == "«|Owls|»|(|see|http://a.org/b?c=1|,|or|ann.b@c.org|)"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", " \t\xa0").replace("\n", " \n"),
        str.rstrip,
    ],
)
def test_files_as_people_save_them(answer, saved):
    def without_misc(conllu):
        return re.sub(r"\t[^\t]*\n", "\n", conllu)

    assert without_misc(answer(saved(PROSE))) == without_misc(answer(PROSE))


def test_the_size_of_chunks_changes_nothing(answer):
    text = (PROSE + "\n\n") * 30
    assert answer(text, batch_size=50) == answer(text)
    ids = re.findall("sent_id = (.*)", answer(text))
    assert len(set(ids)) == len(ids) == 90 and ids[:3] == ["1-1", "2-1", "4-1"]


def test_a_long_line_is_cut_after_full_stops_and_keeps_its_ids_apart(answer, monkeypatch):
    monkeypatch.setattr("mbtag.corpus.chunks.CHUNK_SIZE", 1000)
    output = answer("The owl sleeps in the barn. " * 50)
    assert set(re.findall("# text = (.*)", output)) == {"The owl sleeps in the barn."}
    assert len(set(re.findall("sent_id = (.*)", output))) == 50


PIECES = [
    *"aB1.,'’#_|\\@ \n\t\xa0語。😀\u0301\u200d\u2028«»…—-\xad\u202a\ufeff？\x07",
    *("\n\n", "\r\n", "didn't", "http://", "İ", "gar-\nden", "--", "[1]"),
]
ESCAPED = {"s": " ", "t": "\t", "r": "\r", "n": "\n", "p": "|", "\\": "\\"}


def tokens_in(conllu):
    """Each token's MISC, unescaped, with its form under `form`."""
    covered = 0
    for row in (line.split("\t") for line in conllu.split("\n") if line[:1] != "#"):
        first, _, last = row[0].partition("-")
        if not first:
            covered = 0
        elif int(first) > covered:
            covered = int(last or first)
            items = (item.partition("=")[::2] for item in row[9].split("|"))
            yield {"form": row[1]} | {key: unescaped(value) for key, value in items}


def unescaped(value):
    return re.sub(r"\\(u....|.)", lambda m: ESCAPED.get(m[1]) or chr(int(m[1][1:], 16)), value)


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.booleans(), st.booleans())
def test_the_text_can_be_rebuilt_exactly(answer, text, learnt, by_line):
    options = {"options": ReaderOptions(offsets=True, sentence_per_line=by_line)}
    options |= {} if learnt else {"tokeniser": None}
    output, exact = answer(text, **options), ""
    assert unicodedata.is_normalized("NFC", output)
    assert answer(text, batch_size=40, **options) == output
    rebuilt(output)
    for token in tokens_in(output):
        exact += token.get("SpacesBefore", "")
        written = token.get("SpacesInToken", token["form"])
        assert token["TokenRange"] == f"{len(exact)}:{len(exact) + len(written)}"
        exact += written + token.get("SpacesAfter", "" if "SpaceAfter" in token else " ")
    assert exact == text or (not output and not re.search(r"[\w.]", text))


def split(tagger, text, **options):
    return " | ".join(map(" ".join, tagger.tokenise(text, **options)))


@pytest.fixture(scope="module")
def untaught(tagger):
    return Tagger(replace(tagger.model, tokeniser=None))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "We met « Owl Park » at night. They sleep.",
            "We met « Owl Park » at night . | They sleep .",
        ),
        ("He said: »We sleep.« The owl hunts.", "He said : » We sleep . « | The owl hunts ."),
        (
            "“Why?” she said. (We sleep.) They hunt.",
            "“ Why ? ” she said . | ( We sleep . ) | They hunt .",
        ),
        ("We met Mr. J. R. Finch. The owl hunts.", "We met Mr. J. R. Finch . | The owl hunts ."),
        (
            "We hunt at night.[1] They sleep.² We go.",
            "We hunt at night . [ 1 ] | They sleep . ² | We go .",
        ),
        (
            "We sleep？They hunt！ We go؟ They go.",
            "We sleep ？ | They hunt ！ | We go ؟ | They go .",
        ),
        ("वह सोता है। हम जाते हैं।", "वह सोता है । | हम जाते हैं ।"),
        ("See https://a.org/wiki/Сова.", "See https://a.org/wiki/Сова ."),
        ("(See https://a.org/Owl_(bird)).", "( See https://a.org/Owl_(bird) ) ."),
        ("[http://a.org](http://b.org)", "[ http://a.org ] ( http://b.org )"),
        ("See «a.org/b», or zoé@b.fr.", "See « a.org/b » , or zoé@b.fr ."),
        ("owls \u202ahunt\u202c \u200b mice", "owls hunt mice"),
        ("We pay 1250,50 or 3.5 in 3D.", "We pay 1250,50 or 3.5 in 3D ."),
        ("We pay 3,5 or 12,75.", "We pay 3,5 or 12,75 ."),
        ("We met Sgt. Finch. The owl hunts.", "We met Sgt. Finch . | The owl hunts ."),
        ("We hunt the 3. owl at night.", "We hunt the 3. owl at night ."),
        ("We hunt.(2) They sleep.", "We hunt . ( 2 ) | They sleep ."),
        ('" We sleep . "', '" We sleep . "'),
        ("We go 🇫🇷🇩🇪👩‍🌾", "We go 🇫🇷 🇩🇪 👩‍🌾"),
        ("We ‘hunt’ and go ‘at night.’", "We ‘ hunt ’ and go ‘ at night . ’"),
        ("The owl—the cook…", "The owl — the cook …"),
        ("The gar\xad\nden, the gar-\nden, a garden", "The garden , the garden , a garden"),
        ("the owl sleeps. the cook hunts? we go.", "the owl sleeps . | the cook hunts ? | we go ."),
    ],
)
def test_what_is_true_of_all_writing(tagger, untaught, text, expected):
    assert split(tagger, text) == expected
    assert split(untaught, text) == expected


def test_a_hyphen_at_a_line_end_goes_only_if_the_word_is_known(tagger):
    assert split(tagger, "The gar-\nden of Zor-\nblat.") == "The garden of Zor-blat ."


def test_typeset_text_is_split_as_typed_text_is(tagger):
    typed = """"We didn't go," he said -- "the owl sleeps..." They hunt."""
    typeset = "« We did\xadn’t go, » he said — „the owl sleeps…“ They hunt."
    assert list(map(len, tagger.tokenise(typeset))) == list(map(len, tagger.tokenise(typed)))


def test_the_corpus_overrules_the_rules(tmp_path):
    lines = [f"We|pay|{n}~|,~|50|for|plan|B~|." for n in range(20)]
    tagger = treebank(
        tmp_path / "x.conllu", [line for own in lines for line in (own, "Bo|goes~|.")]
    )
    assert (
        split(tagger, "We pay 7,50 for plan B. Bo goes.")
        == "We pay 7 , 50 for plan B . | Bo goes ."
    )


def test_a_clitic_is_cut_from_any_word_though_its_hosts_take_others_too():
    pairs = [("you", ending) for ending in ("'re", "'ll", "'ve", "'d")] + [("we", "'re")]
    lines = [f"{name} says {host} {ending} here ." for host, ending in pairs for name in NAMES]
    tagger = train([[(word, "X") for word in line.split()] for line in lines], recipe="igtree")
    assert split(tagger, "Ann says YOU'RE here, Owls're here.", sentence_per_line=True) == (
        "Ann says YOU 'RE here , Owls 're here ."
    )


def test_a_word_that_is_not_written_is_not_made_up():
    rule = SplitRule("", "'lik", (), ("_",), True)
    assert rule.apply("TL'lik") == ["TL'lik"]


def test_headings_and_items_of_lists(tagger):
    body = "The owl watches the garden from the roof of the station at"
    found = tagger.tokenise(f"The owl\n{body}\nTuesday:\n- the cook\n- a table")
    assert [words[-1] for words in found] == ["owl", ":", "cook", "table"]


def test_abbreviations_come_from_a_list_or_from_raw_text(tagger, tmp_path):
    text, expected = "We met Colon. Finch at night.", "We met Colon. Finch at night ."
    assert split(tagger, text) != expected
    (listed := tmp_path / "list.txt").write_text("\ufeffColon.  # a title\r\n\r\nz. B.\r\n")
    assert split(tagger, text, abbreviations=listed) == expected
    assert split(train(DATA / "train.conllu", abbreviations=listed), text) == expected
    raw = "We saw Colon. Abel and Colon. Bede, who slept. They slept. The owl slept. We go.\n"
    (tmp_path / "raw.txt").write_text(raw)
    corpus = read_corpus([DATA / "train.conllu"], Request(spacing=True)).sentences
    learnt = train_tokeniser(corpus, [tmp_path / "raw.txt"], Request())
    taught = Tagger(replace(tagger.model, tokeniser=learnt.packed()))
    assert (
        split(taught, f"{text} We slept. Finch hunts.")
        == f"{expected} | We slept . | Finch hunts ."
    )
    listed.write_text("Dr. Prof.\nthe owl\n")
    with pytest.raises(DataError, match=":2: expected one abbreviation"):
        tagger.tokenise(text, abbreviations=listed)


def test_lines_and_offsets(mbtag, tagger, model_file):
    text = "Zoë didn't go. We go\nthe owl\n"
    found = tagger.tag_text(text, sentence_per_line=True, offsets=True)
    assert [[text[start:end] for _, _, start, end in words] for words in found] == [
        ["Zoë", "didn't", "didn't", "go", ".", "We", "go"],
        ["the", "owl"],
    ]
    output = mbtag("tag", model_file, "--sentence-per-line", "--offsets", input=text).stdout
    assert re.findall("# text = (.*)", output) == text.splitlines()
    assert "\tTokenRange=4:10\n" in output and output.count("# newpar") == 1


def test_a_corpus_of_columns_teaches_its_own_splitting():
    lines = ["`` We do n't know , '' said Gov. Lee .", "The owl 's nest costs $ 5 ."]
    lines += [f"{a} do n't see Gov. {b} 's nest ." for a in NAMES for b in NAMES]
    lines += [f"The nest costs $ {price} ." for price in range(9)]
    tagger = train([[(word, "X") for word in line.split()] for line in lines], recipe="igtree")
    assert split(tagger, "We don't know Gov. Lee's owl. The nest costs $5.") == (
        "We do n't know Gov. Lee 's owl . | The nest costs $ 5 ."
    )


@given(st.binary(max_size=50), st.integers(0, 3000))
def test_packing_loses_nothing(noise, n):
    content = noise + np.arange(n).tobytes() + np.arange(n, dtype="<i4").tobytes() + b"owl"
    assert decompress(compress(content)) == content


def test_units():
    text = "Zoe\u0308's 12km 你好👍🏽..\n".encode()
    units = units_of(np.frombuffer(text, np.uint8))
    found = [text[start:end].decode() for start, end in zip(units.starts, units.ends, strict=True)]
    assert found == ["Zoe\u0308", "'", "s", "12", "km", "你", "好", "👍🏽", ".", "."]
    assert units.keys.tolist()[1:5] == ["'_a", "s 0", "00_a", "km o"]


@pytest.mark.parametrize(
    ("token", "words", "other", "expected"),
    [
        ("didn't", ["did", "n't"], "WOULDN’T", ["WOULD", "N’T"]),
        ("didn't", ["did", "n't"], "cat", ["cat"]),
        ("didn't", ["did", "n't"], "n't", ["n't"]),
        ("du", ["de", "le"], "Du", ["De", "le"]),
        ("du", ["de", "le"], "dune", ["dune"]),
    ],
)
def test_splits(token, words, other, expected):
    assert next(splits_for(token, words)).apply(other) == expected


def test_contractions_depend_on_their_context(tmp_path):
    sentences = ["Il|voit|des|chats~|.", "La|vie|des=de+les|chats~|.", "Le|prix|du=de+le|café~|."]
    tagger = treebank(tmp_path / "fr.conllu", sentences * 20)
    text = unicodedata.normalize("NFD", "La vie des chats. Il voit des chats. Le prix du café.")
    assert [" ".join(words) for words in tagger.tokenise(text)] == [
        "La vie de les chats .",
        "Il voit des chats .",
        "Le prix de le cafe\u0301 .",
    ]


@pytest.mark.parametrize(
    ("vocabulary", "stop", "touching"),
    [
        (["我们", "喜欢", "猫", "图书馆", "在", "学习"], "。", "~"),
        (["ฉัน", "ชอบ", "แมว", "โรงเรียน", "ไป"], "ฯ", "~"),
        (["Hà Nội", "đẹp", "sinh viên", "đi", "thư viện"], ".", ""),
    ],
)
def test_scripts_without_spaces_and_words_with_them(tmp_path, vocabulary, stop, touching):
    draw = random.Random(0)
    sentences = [[*draw.choices(vocabulary, k=5), stop] for _ in range(210)]
    lines = ["|".join(word + touching for word in words) for words in sentences[:200]]
    space = "" if touching else " "
    text = space.join(space.join(words[:-1]) + stop for words in sentences[200:])
    assert treebank(tmp_path / "x.conllu", lines).tokenise(text) == sentences[200:]


def test_sentence_ends_marked_as_touching_still_teach_spaced_prose(tmp_path):
    tagger = treebank(tmp_path / "x.conllu", ["The|owl|flies|home~|.~", "A|fox|runs|off~|.~"] * 20)
    assert len(tagger.tokenise("A fox flies home. The owl runs off.")) == 2


@pytest.mark.parametrize("sentences", [["a"], ["a~|b"], ["a b"], ["a~|.", "b=c+d"]])
def test_tiny_corpora(tmp_path, sentences):
    assert treebank(tmp_path / "x.conllu", sentences).tokenise("x") == [["x"]]


def test_a_corpus_without_spacing_leaves_it_to_the_rules(tmp_path):
    tagger = treebank(tmp_path / "x.conllu", ["Owls|fly|."])
    expected = [["😀", "Owls", ",", "fly", "!"], ["Go", "."]]
    assert tagger.tokenise("😀 Owls, fly! Go.") == expected


def test_an_overlong_token_and_a_damaged_tokeniser_are_refused(tagger, answer):
    with pytest.raises(DataError, match=":2: a token may hold 64 KiB"):
        answer("Fine.\n" + "a" * 70_000)
    with pytest.raises(ModelError, match="damaged"):
        replace(tagger.model, tokeniser=tagger.model.tokeniser[:-9]).load_tokeniser()


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("The owl sleeps.\n", "raw"),
        ("Hello, world\n", "raw"),
        ('He said "stop"\n', "raw"),
        ("It costs 15.\n", "raw"),
        ("Owls hunt. Foxes run\n", "raw"),
        ("我们喜欢猫。\n他在学习。\n", "raw"),
        ("The owl sleeps .\n", "text"),
        ("Mr. Smith of the U.S. left\n", "text"),
        ("owl\netc.\n" + "fox\n" * 30, "columns"),
        ("Mr.\nSmith\nleft\n", "columns"),
        ("Inc. NNP\nsaid: VBD\n", "columns"),
    ],
)
def test_prose_is_recognised(tagger, tmp_path, text, format):
    (tmp_path / "input").write_text(text, encoding="utf-8")
    assert read_corpus([tmp_path / "input"], tagger.model.request()).format == format


def test_tag_says_that_it_splits_prose_and_writes_valid_conllu(mbtag, model_file, tmp_path):
    result = mbtag("tag", model_file, "--confidence", input=PROSE + "Cafe\u0301\xa0x\xad\ny")
    assert "--format raw" in result.stderr
    assert "\n2-3\tdidn't\t_\t_\t" in result.stdout
    assert re.search(r"\n3\tsleeps\t_\tVERB\t.*\tSpaceAfter=No\|Confidence=", result.stdout)
    (tmp_path / "out.conllu").write_text(result.stdout, encoding="utf-8")
    validator = Path(sys.executable).with_name("udvalidate")
    subprocess.run([validator, "--lang", "ud", "--level", "1", tmp_path / "out.conllu"], check=True)


def test_other_commands_read_prose_or_say_why_not(mbtag, model_file, tmp_path):
    assert "\ndid\tAUX\nn't\tPART\n" in mbtag("annotate", model_file, input=PROSE).stdout
    refusal = mbtag("train", "--format", "raw", "-o", tmp_path / "m", input=PROSE, status=2)
    assert "has no tags" in refusal.stderr


def test_a_pipe_is_answered_at_each_paragraph_end(model_file):
    command = [sys.executable, "-m", "mbtag", "tag", model_file, "--format", "raw"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for text in (b"The owl sleeps.", b"Owls hunt."):
            process.stdin.write(text + b"\n\n")
            process.stdin.flush()
            assert b"# text = " + text + b"\n" in list(iter(process.stdout.readline, b"\n"))
        process.stdin.close()


@pytest.mark.parametrize(("name", "floor"), [("en_ewt", 0.99), ("fr_sequoia", 0.99)])
def test_treebanks(shared, name, floor):
    """A word is right if it has its spelling and its token's place."""
    corpus, gold = (
        read_corpus([shared / f"corpora/{name}-{part}.conllu.gz"], Request(spacing=True)).sentences
        for part in ("train", "dev")
    )
    tokens = Tokens.of(gold)
    text, starts, _ = tokens.running_text()
    found = learn_tokeniser(corpus)(text)
    right = set(zip(starts.repeat(np.diff(tokens.words)), gold.words.tolist(), strict=True))
    own = set(zip(found.starts.repeat(found.n_words), found.words.tolist(), strict=True))
    assert 2 * len(right & own) / (len(right) + len(own)) > floor

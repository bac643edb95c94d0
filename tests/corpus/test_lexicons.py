"""Lexicons with lemmas, in the layouts that people have."""

import pytest

from mbtag.base.errors import DataError
from mbtag.corpus.lists.word_lists import read_lexicon

TAGS = {"NOUN", "VERB", "PUNCT"}
READINGS = [("saw", "NOUN", "saw"), ("saw", "VERB", "see"), ("went", "VERB", "go")]


def rows_of(path, tags=TAGS):
    return sorted(zip(*(column.tolist("") for column in read_lexicon(path, tags)), strict=True))


@pytest.mark.parametrize("tags", [TAGS, ()])
@pytest.mark.parametrize(
    "content",
    [
        "saw\tNOUN saw\tVERB see\nwent\tVERB go\n",
        "saw\tNOUN\tsaw\tVERB\tsee\nwent\tVERB\tgo\t\t\n",
        "saw NOUN saw\r\n\r\nsaw  VERB see \r\nwent VERB go",
        "saw\tsaw\tNOUN\nsaw\tsee\tVERB\nwent\tgo\tVERB\n",
        "saw saw NOUN see VERB\nwent go VERB\n",
        "saw\tsaw\tNOUN\tNumber=Sing\t3\nsaw\tsee\tVERB\t_\t9\nwent\tgo\tVERB\tTense=Past\t7\n",
        "saw\tNOUN\tNN\tsaw\nsaw\tVERB\tVBD\tsee\nwent\tVERB\tVBD\tgo\n",
        "\ufeffLemma;POS;Form\nsaw;NOUN;saw\nsee;VERB;saw\ngo;VERB;went\n",
        '"saw","NOUN","saw"\n"saw","VERB","see"\n"went","VERB","go"\n',
    ],
)
def test_layouts(saved, content, tags):
    assert rows_of(saved(content), tags) == READINGS


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("went\tVERB go\n", [("went", "VERB", "go")]),
        ("went\tgo\n", [("went", "", "go")]),
        ("zorp\tNOUN VREB\n", [("zorp", "NOUN", ""), ("zorp", "VREB", "")]),
        ("hot dogs\tNOUN hot dog\n", [("hot dogs", "NOUN", "hot dog")]),
        ("-\tPUNCT -\nowl\tNOUN -\n", [("-", "PUNCT", "-"), ("owl", "NOUN", "")]),
    ],
)
def test_tags_are_told_from_lemmas(saved, content, rows):
    assert rows_of(saved(content)) == rows


def test_lemmas_in_the_first_column_are_refused(saved):
    text = "".join(f"am{i}o\tam{i}{end}\tVERB\n" for i in range(20) for end in ("o", "as", "at"))
    with pytest.raises(DataError, match="looks like lemmas"):
        read_lexicon(saved(text), TAGS)

"""The names that people give to columns, and which column each requested field means."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from mbtag.base.errors import UsageError
from mbtag.corpus.request import Field, Request

WORD = re.compile(r"words?|tokens?|(word[ _]?)?forms?")
TAG = re.compile(
    r"[ux]?pos(tag)?|part.of.speech|(\w+[ _-])?(tag|label)s?|lemmas?|feats|chunk|ner|bio|iob2?"
)
SENTENCE = re.compile(r"sent(ence)?[ _.-]?(#|id|idx|index|no\.?|nr\.?|num|number)?|s_?id")
DOCUMENT = re.compile(r"(doc|document|text)[ _.-]?(#|id|idx|no|nr|number)|doc|document")
NUMBER = re.compile(r"((token|word|tok)[ _.-]?)?(#|id|idx|index|no\.?|nr\.?|number)")
REMARK = re.compile(r"notes?|comments?|remarks?|annotator|")


def folded(name: str) -> str:
    """Names are compared in any letter case."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def find(names: Sequence[str], pattern: re.Pattern[str]) -> int | None:
    return next((i for i, name in enumerate(names) if pattern.fullmatch(folded(name))), None)


def find_words(names: Sequence[str]) -> int | None:
    """Beside `token`, a column called `text` has the whole sentence."""
    place = find(names, WORD)
    return find_name(names, "text") if place is None else place


def find_name(names: Sequence[str], name: str) -> int | None:
    """One that is spelled just so comes before one in another letter case."""
    if name in names:
        return names.index(name)
    return next((i for i, other in enumerate(names) if folded(other) == folded(name)), None)


def is_number(column: str | int | None) -> bool:
    return re.fullmatch("-?[0-9]{1,9}", str(column)) is not None


def asked_names(request: Request) -> set[str]:
    """The folded names by which the user, or the model, asks for columns."""
    options = request.options.word_column, request.options.sentence_column
    names = [str(column) for column in options if column is not None and not is_number(column)]
    return {folded(name) for name in (*names, *(f.heading for f in request.fields)) if name}


def place_of_option(
    option: str, column: str | int, names: Sequence[str], width: int, source: str
) -> int:
    """The column, from 0, that an option such as `--word-column` names."""
    place = int(column) - 1 if is_number(column) else find_name(names, str(column))
    if place is None or not 0 <= place < width:
        raise UsageError(f"{source} has no column {column}; {_choices(option, names, width)}")
    return place


def _choices(option: str, names: Sequence[str], width: int) -> str:
    if not names:
        return f"it has no header, so give {option} a number up to {width}"
    return f"give {option} one of {', '.join(filter(None, names[:30]))}"


def heading_of(field: Field) -> str:
    """What a column that is added is called."""
    return field.heading or ("tag" if field.name.isdecimal() else field.name)


def new_headings(fields: Sequence[Field], names: Collection[str]) -> list[str]:
    """For added columns. Where the file has the name already, `predicted_` goes before it."""
    taken, headings = set(map(folded, names)), []
    for field in fields:
        heading = heading_of(field)
        while folded(heading) in taken:
            heading = f"predicted_{heading}"
        taken.add(folded(heading))
        headings.append(heading)
    return headings


def places_of_fields(
    request: Request,
    names: Sequence[str],
    width: int,
    *,
    word: int,
    spare: Sequence[int],
    source: str,
    n_after_features: int = 0,
) -> dict[str, int]:
    """Where each requested column is, from 0. Those that count from the end count in `spare`."""

    def place(field: Field, option: str, n_after: int) -> int:
        if field.number > 0:
            return place_of_option(option, field.number, names, width, source)
        heading = field.heading or ("" if field.name == "tag" else field.name)
        is_answer = field.name in request.answers
        spellings = [f"predicted_{heading}", heading] if is_answer else [heading]
        for spelling in spellings:
            if heading and (found := find_name(names, spelling)) is not None:
                return found
        if not field.number:
            return place_of_option(option, heading, names, width, source)
        if n_after - field.number > len(spare):
            what = "as a feature; add it with `mbtag tag`" if option == "--features" else "of tags"
            raise UsageError(f"{source} has no further column {what}")
        found = spare[field.number - n_after]
        if names and field.heading and not is_answer:
            is_lemma = field.conllu == "lemma"
            if len(spare) > len(request.fields) or is_lemma != ("lemma" in folded(names[found])):
                choices = _choices(option, [names[i] for i in spare], width)
                if is_lemma and option == "--column":
                    choices = f"name that of the lemmas, as in --column lemma:{names[found]}"
                raise UsageError(f"{source} has no column {field.heading}; {choices}")
        return found

    labels = {field.name: place(field, "--column", 0) for field in request.labels}
    n_after = len(labels) + n_after_features
    features = {field.name: place(field, "--features", n_after) for field in request.features}
    if word in (labels | features).values():
        raise UsageError(
            f"column {word + 1} of {source} holds the words; name another, or move them with "
            "--word-column"
        )
    require_distinct(labels, features, source)
    return labels | features


def require_distinct(labels: dict[str, int], features: dict[str, int], source: str) -> None:
    if len(set(labels.values())) < len(labels):
        raise UsageError(f"the same column of {source} is named twice")
    if shared := set(labels.values()) & set(features.values()):
        raise UsageError(f"column {min(shared) + 1} of {source} cannot be both tag and feature")

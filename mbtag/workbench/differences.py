"""Show only the features in which two tags differ."""

import re
from collections.abc import Callable, Sequence

_FEATURES = re.compile(r"(?:[^\s|=]+=[^\s|]+)(?:\|[^\s|=]+=[^\s|]+)+")
_NOTHING = "_"


def differing(first: str, second: str) -> tuple[str, str]:
    """Each tag without the features of the other. Tags without features stay whole."""
    if first == second or not (_FEATURES.fullmatch(first) or _FEATURES.fullmatch(second)):
        return first, second
    return _without(first, second), _without(second, first)


def shared(first: str, second: str) -> str:
    """What `differing` leaves out."""
    if differing(first, second) == (first, second):
        return ""
    return "|".join(part for part in _parts(first) if part in _parts(second))


def renamer(old: Sequence[str], new: Sequence[str]) -> Callable[[str], str]:
    """Replaces whole tags in a line of prose."""
    names = dict(zip(old, new, strict=True))
    pattern = re.compile(rf"(?<!\S)({'|'.join(map(re.escape, names))})(?=[,;.]?(?!\S))")
    return lambda line: pattern.sub(lambda found: names[found[0]], line)


def _parts(tag: str) -> list[str]:
    """In a sum such as upos+feats, the first part ends at the plus."""
    return re.split(r"\||(?<=[^|=])\+(?=[^|=+]+=|_$)", tag)


def _without(tag: str, other: str) -> str:
    own = [part for part in _parts(tag) if part not in _parts(other)]
    return "|".join(own) or _NOTHING

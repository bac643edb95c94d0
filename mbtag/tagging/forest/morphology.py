"""Take composite tags apart: into the parts that share evidence, and the features that agree."""

import re
from collections import Counter

from mbtag.base.arrays import offsets_of
from mbtag.base.symbols import Column, Symbols
from mbtag.memory.forest.parts import Parts

# A feature is known by its name, as in `Case=Dat`, or by a usual value, as in `NN.Dat.Sg.Fem`.
_FEATURES = {
    "case": r"case=.+|nom|gen|dat|acc|akk|voc|abl|loc|ins|inst|erg|abs",
    "number": r"(?:number|num)=.+|sg|pl|du|sing|plur|ev|mv",
    "gender": r"(?:gender|gen)=.+|masc|fem|neut|zijd|onz",
}

_SEPARATOR = re.compile(r"[-|()+:.,;_ ]")
_FEATURE_SEPARATOR = re.compile(r"[|+;]")  # where values may hold the others: `PronType=Int,Rel`
_MIN_POSITIONS = 5
_COMMON = 20
_MAX_PARTS = 1000


def split_tags(tags: Symbols) -> list[list[str]]:
    """The parts of each tag. Positional tags, which are all as long, have one for each place."""
    names = tags.tolist()
    if any("=" in name[1:] for name in names):
        return [_FEATURE_SEPARATOR.split(name) for name in names]
    lengths = Counter(map(len, names))
    length, n_alike = lengths.most_common(1)[0]
    if length >= _MIN_POSITIONS and n_alike > 0.9 * len(names):
        return [[f"{i}:{c}" for i, c in enumerate(name, 1) if c != "-"] for name in names]
    return [[part for part in _SEPARATOR.split(name) if part] for name in names]


def shared_parts(tags: Symbols) -> Parts:
    """The parts that several tags have. The tags come commonest first.

    There are none if most common tags are plain, as in Brown, where they would only cost time.
    """
    split = [sorted(set(parts)) for parts in split_tags(tags)]
    if 2 * sum(len(parts) > 1 for parts in split[:_COMMON]) < len(split[:_COMMON]):
        return Parts.none()
    counts = Counter(part for parts in split for part in parts)
    shared = {part for part, count in counts.most_common(_MAX_PARTS) if count > 1}
    split = [[part for part in parts if part in shared] for parts in split]
    if 2 * sum(map(bool, split)) <= len(split):
        return Parts.none()
    ids, names = Column.of([part for parts in split for part in parts])
    offsets = offsets_of(list(map(len, split)))
    return Parts(offsets=offsets, ids=ids, names=names, size=names.size)


def agreement_values(tags: Symbols) -> dict[str, list[str]]:
    """For each feature of agreement, its value in each tag, or ""."""
    split = split_tags(tags)
    values = {
        name: [next(filter(re.compile(pattern, re.I).fullmatch, parts), "") for parts in split]
        for name, pattern in _FEATURES.items()
    }
    values["agreement"] = [
        "|".join(filter(None, own)) for own in zip(*values.values(), strict=True)
    ]
    return values

"""MBT's pattern letters, as features of the shared window."""

import re

from mbtag.base.errors import UsageError
from mbtag.features.window import MAX_OFFSET, Feature

TAG = "tag"  # the decision that `d` reads
TAG_ROW = 1  # its row in the padded sequence
AMBITAG_LIST = "ambitag"
AMBITAG = f"{AMBITAG_LIST}(word)"

PATTERN_HELP = """\
A pattern lists what the tagger sees of a word and its neighbours, as in ddfa.

\b
  f  the word in focus, and its ambiguity class (the tags it has had)
  F  the word in focus, without its ambiguity class
  d  the tag chosen for a word to the left
  a  the ambiguity class of a neighbour
  w  a neighbour itself if it is a frequent word, or else its kind
  W  the same for the word in focus; it follows f or F
  p  one more letter from the start of the word; s, from its end
  h  whether the word has a hyphen; c, an initial capital; n, a digit

The letters d and a count outward from the focus, and so, separately, does w.
"""


def features_of(pattern: str, all_words: bool = False) -> list[Feature]:
    """The features in the order of MBT's columns. With `all_words`, `w` spares no rare word."""
    left, focus, right = _parts(pattern)
    word = "word" if all_words else "hapax"
    tags_left, tags_right = re.sub("[^da]", "", left), right.count("a")
    features = [Feature(f"first{i + 1}") for i in range(pattern.count("p"))]
    for offset in range(-left.count("w"), right.count("w") + 1):
        if offset or "W" in pattern:
            features.append(Feature(word, offset))
    for offset, letter in enumerate(tags_left, -len(tags_left)):
        features.append(Feature(TAG if letter == "d" else AMBITAG, offset))
    features += [Feature(AMBITAG, offset) for offset in range(focus != "f", tags_right + 1)]
    features += [Feature(f"last{i}") for i in range(pattern.count("s"), 0, -1)]
    flags = {"h": "hyphen", "c": "capital", "n": "digit"}
    features += [Feature(name) for letter, name in flags.items() if letter in pattern]
    if max(pattern.count("p"), pattern.count("s"), *(abs(f.offset) for f in features)) > MAX_OFFSET:
        raise UsageError(f"a pattern reaches {MAX_OFFSET} words or letters each way at most")
    return features


def _parts(pattern: str) -> tuple[str, str, str]:
    if strange := re.search("[^fFdawWpshcn]", pattern):
        fault = f"has the unknown letter {strange[0]!r}"
    elif not (match := re.fullmatch("([^fFW]*)([fFW])([^fF]*)", pattern)) or pattern.count("W") > 1:
        fault = "needs exactly one focus: f or F, which one W may follow"
    elif "d" in match[3]:
        fault = "has a d right of the focus, where no tag has been chosen yet"
    else:
        return match[1], match[2], match[3]
    raise UsageError(f"the pattern {pattern!r} {fault}; `mbtag train --help` explains the letters")

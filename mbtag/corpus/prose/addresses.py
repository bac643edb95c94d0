"""Find web and mail addresses, each of which is one token."""

import re
from collections.abc import Iterator

import numpy as np

from mbtag.base.arrays import U8, Flags

# A path may hold any character but for quotes, and the punctuation and symbols of typesetters.
_PATH = rb"(?:[!#-;=?-\[\]-_a-z|~\x80-\xbf\xc3-\xe1\xe4-\xee]|\xe3(?!\x80)|\xe2\x80\x93|\xc2\xad)"
_NOT_LAST = b".,;:!?'*|~(["
_BRACKETS = {ord(")"): ord("("), ord("]"): ord("[")}
_BRACKET = re.compile(rb"[()\[\]]")
_NAME = rb"(?:[\w-]|[\xc3-\xdf][\x80-\xbf]|\xc2\xad)"  # of a host or a user, in an alphabet

# Each pattern begins with a fixed string, which `re` finds quickly. What stands before that string
# is then sought in a short stretch.
_PATTERNS = (
    (rb"://" + _PATH + rb"+", rb"(?:https?|s?ftps?|file|(?<![A-Za-z])[A-Za-z]{2,8})"),
    (rb"www\.\w" + _PATH + rb"*", rb""),
    (rb"@%s+(?:\.%s+)*" % (_NAME, _NAME), rb"(?:mailto:)?(?=[\w\xc3-\xdf])(?:%s|[.+])+" % _NAME),
    # Without a scheme, a host needs a common ending, or the ending of a country and then a path.
    (
        rb"\.(?:(?:com|org|net|edu|gov|info)(?:\.[a-z]{2})?(?![\w\xc3-\xdf])(?:/%s*)?"
        rb"|(?<=\w\w\w\.)[a-z]{2}/\w%s*)" % (_PATH, _PATH),
        rb"(?=[\w\xc3-\xdf])(?:%s|\.(?=\w))+" % _NAME,
    ),
)
_COMPILED = [(re.compile(rest), re.compile(front + rb"\Z")) for rest, front in _PATTERNS]
_LONGEST_FRONT = 64


def within_addresses(text: U8) -> Flags:
    """For each byte, whether it continues an address."""
    inside = np.zeros(len(text), bool)
    for start, end in _addresses(text.tobytes()):
        inside[start + 1 : end] = True
    return inside


def _addresses(text: bytes) -> Iterator[tuple[int, int]]:
    for rest, front in _COMPILED:
        at = 0
        while match := rest.search(text, at):
            start = match.start()
            earliest = max(start - _LONGEST_FRONT, 0)
            at = start + max(_length(match[0]), 1)
            if before := front.search(
                text, max(text.rfind(b" ", earliest, start), earliest), start
            ):
                yield before.start(), at


def _length(address: bytes) -> int:
    """Without the punctuation that follows it, or a bracket that it did not open."""
    depths = dict.fromkeys(_BRACKETS.values(), 0)
    for bracket in _BRACKET.finditer(address):
        byte = bracket[0][0]
        opening = _BRACKETS.get(byte, byte)
        depths[opening] += 1 if byte == opening else -1
        is_footnote = byte == ord("[") and address[bracket.start() - 1] in b".,"
        if depths[opening] < 0 or is_footnote:
            address = address[: bracket.start()]
            break
    return len(address.rstrip(_NOT_LAST))

"""Space a corpus that is only a list of tokens, as its prose would have been."""

import re

import numpy as np

from mbtag.base.arrays import Flags
from mbtag.base.scripts import is_unspaced
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.prose import characters as roles
from mbtag.corpus.prose.characters import role_of
from mbtag.corpus.spacing import Tokens

# How the Penn Treebank and its heirs write quotes and brackets.
_PENN = {"``": "“", "''": "”", "`": "‘", "-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]"}
_PENN |= {"-LCB-": "{", "-RCB-": "}"}
_ENCLITIC = re.compile(r"[^\W\d_]?['’][^\W\d_]|['’-][^\W\d_]{1,5}(-\w+)?|['’%]")  # n't, 've, -il
_PROCLITIC = re.compile(r"[^\W\d_]{1,6}['’]|[$£#‘]")  # l', jusqu'
_TRAILING = roles.STOP, roles.TERMINAL, roles.COMMA, roles.COLON, roles.CLOSING


def with_usual_spacing(tokens: Tokens, closes: Flags) -> Tokens:
    """Punctuation and clitics touch their words. Every fourth sentence stays as it is."""
    written = [_PENN.get(form, form) for form in tokens.forms.types.tolist()]
    forms = Column(tokens.forms.ids, Symbols.of(written))

    def where(flags: list[bool]) -> Flags:
        return np.array(flags, bool)[forms.ids]

    sentences = np.cumsum(closes) - closes
    touching = where([_leads(form) for form in written])
    touching[:-1] |= where([_trails(form) for form in written])[1:]
    # After an abbreviation, prose has no second stop.
    touching[:-1] &= ~(
        where([form[-1] == "." for form in written])[:-1]
        & where([form == "." for form in written])[1:]
    )
    # The first quote of a sentence opens, and the next closes.
    quotes = np.flatnonzero(where([form in ('"', *"“”„«»") for form in written]))
    closing = (np.arange(len(quotes)) - np.searchsorted(sentences[quotes], sentences[quotes])) % 2
    closing[closes[quotes] | where([form == "”" for form in written])[quotes]] = 1
    touching[quotes - closing] = True
    # A corpus with more free hyphens than hyphenated words has cut such words.
    hyphens = np.flatnonzero(where([form == "-" for form in written]))
    if len(hyphens) > where(["-" in form[1:-1] for form in written]).sum():
        hyphens = hyphens[sentences[hyphens] % 4 > 1]
        touching[hyphens - 1] = touching[hyphens] = True
    spaced = closes | ~touching | (sentences % 4 == 0)
    unspaced = where([is_unspaced(ord(form[0])) or "\uff00" < form < "\uff66" for form in written])
    spaced &= ~(unspaced | np.roll(unspaced, -1))
    return tokens._replace(forms=forms.retyped(forms.types), spaced=spaced)


def _leads(form: str) -> bool:
    return (len(form) == 1 and role_of(form) == roles.OPENING) or bool(_PROCLITIC.fullmatch(form))


def _trails(form: str) -> bool:
    return all(role_of(sign) in _TRAILING for sign in form) or bool(_ENCLITIC.fullmatch(form))

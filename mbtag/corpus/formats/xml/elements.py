"""What each element means for words and sentences. Names are compared without prefix or case."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mbtag.base.arrays import I64, Flags
from mbtag.corpus.formats.xml.markup import EMPTY, END, Markup
from mbtag.corpus.request import ReaderOptions

SKIPPED = 1  # its content is not read
ASIDE = 2  # its content is read apart from the text around it, which goes on after it
BLOCK = 4  # no sentence crosses its tags
LINE = 8  # no word crosses its tags, and <s> may not hold it
GAP = 16  # no word crosses its tags, but <s> may hold it
BREAK = 32  # it begins a line or a page, which may be within a word
IN_WORD = 64  # TEI lets <w> hold it
SENTENCE = 128
TOKEN = 256
CHOICE = 512
VARIANT = 1024  # within a CHOICE, the reading that is passed over

_NOT_TEXT = """teiHeader standOff facsimile sourceDoc fsdDecl metadata header cesHeader
    formula math svg egXML eg code script style binaryObject"""
_NOTES = "note speaker stage figure figDesc desc incident kinesic vocal index"
_LEFT_OUT = "del fw rdg rdgGrp surplus metamark witDetail"
_BLOCKS = """TEI text front body back group div div1 div2 div3 div4 div5 div6 div7 p ab head sp u
    list item label table row cell castList castItem castGroup titlePage titlePart docTitle
    docAuthor docImprint docEdition byline dateline opener closer salute signed trailer epigraph
    argument postscript floatingText listBibl entry addrLine
    doc document article chapter section sec para paragraph heading abstract caption
    h1 h2 h3 h4 h5 h6 li dt dd td th blockquote utt utterance turn event"""
_IN_WORD = """hi g c m seg lb pb cb gb milestone anchor gap fw caesura rhyme abbr am choice ex expan
    subst add corr damage del handShift mod orig reg restore retrace sic supplied surplus unclear"""
_USUAL = {
    SKIPPED: _NOT_TEXT,
    BLOCK: _BLOCKS,
    LINE: "l lg line speaker",
    GAP: f"{_NOTES} space pause br",
    BREAK: "lb pb cb gb",
    IN_WORD: _IN_WORD,
    SENTENCE: "s sentence",
    TOKEN: "w pc tok dtok token word wf t c",
    CHOICE: "choice",
    VARIANT: "sic orig abbr am",
}
_FOLIA_SKIPPED = "metadata alt altlayers original suggestion morphology phonology foreign-data"


class ElementRoles:
    """The roles of the elements of one document, by name."""

    def __init__(self, options: ReaderOptions, *, tokenised: bool, folia: bool = False) -> None:
        self.tokenised = tokenised
        self._of: dict[str, int] = defaultdict(int)
        usual = _USUAL | ({SKIPPED: _FOLIA_SKIPPED, TOKEN: "w"} if folia else {})
        for role, names in usual.items():
            self._add(role, names)
        # What someone has tokenised is meant to be tagged.
        self._add(ASIDE if tokenised else SKIPPED, f"{_NOTES} {_LEFT_OUT}")
        if not tokenised:
            self._add(SKIPPED | GAP, "w pc")
            self._add(BLOCK, _USUAL[SENTENCE])
        self._wanted = _names(options.tag_elements)
        for name in self._wanted:
            if self._of[name] & SKIPPED:
                self._of[name] = self._of[name] & ~SKIPPED | ASIDE
        self._add(SKIPPED, options.skip_elements)
        self._add(BLOCK, options.break_elements)

    def _add(self, role: int, names: str | Sequence[str] | None) -> None:
        for name in _names(names):
            self._of[name] |= role

    def add_blocks(self, names: Sequence[str]) -> None:
        """Those of the names that have no role yet."""
        self._add(BLOCK, [name for name in names if not self.of(name)])

    def of(self, name: str) -> int:
        return self._of.get(local_name(name), 0)

    def of_variant(self, name: str) -> int:
        return ASIDE if self.tokenised or local_name(name) in self._wanted else SKIPPED


def local_name(name: str) -> str:
    return name.rpartition(":")[2].lower()


def _names(given: str | Sequence[str] | None) -> list[str]:
    text = given if isinstance(given, str) else " ".join(given or ())
    return [local_name(name.strip("</>")) for name in text.replace(",", " ").split()]


class Outline:
    """The roles of the tags in some markup, and what follows from them. Arrays are by item."""

    def __init__(self, markup: Markup, roles: ElementRoles) -> None:
        self.markup = markup
        items, (ids, types) = markup.items, markup.names
        self._names = types.tolist()
        self._roles = np.array(list(map(roles.of, self._names)), np.int16)[ids]
        self._roles[items.kinds > END] = 0
        variants = np.flatnonzero(self.has(VARIANT) & (items.kinds <= EMPTY))
        variants = variants[self._roles[items.parents[variants]] & CHOICE > 0]
        self._roles[variants] |= np.array(list(map(roles.of_variant, self._names)))[ids[variants]]
        self.run_owners = markup.run_owners()
        self.is_read = markup.nearest(self.has(SKIPPED)) == 0
        self.run_is_read = self.is_read[self.run_owners] & (self.run_owners > 0)
        self.asides = markup.nearest(self.has(ASIDE))

    def has(self, roles: int) -> Flags:
        return self._roles & roles > 0

    def elements(self, role: int) -> Flags:
        """The start tags, and the empty ones, that have a role and are not skipped."""
        return self.has(role) & (self.markup.items.kinds <= EMPTY) & self.is_read

    def named(self, *names: str) -> Flags:
        """The start tags, and the empty ones, with one of these names."""
        wanted = np.array([local_name(name) in names for name in self._names])
        return wanted[self.markup.names.ids] & (self.markup.items.kinds <= EMPTY)

    @cached_property
    def ends_paragraph(self) -> Flags:
        """The tags of blocks in the main text."""
        return self.has(BLOCK) & self.run_is_read & (self.asides == 0)

    def in_reading_order(self, items: I64, asides: I64) -> I64:
        """The items, with those in asides (by item) moved to the end of their paragraph."""
        if not asides[items].any():
            return items
        return items[np.lexsort((asides[items], np.cumsum(self.ends_paragraph)[items]))]

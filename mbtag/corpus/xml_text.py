"""Users' text as XML text, and back.

`xml.sax.saxutils` takes 20 ms to import, since it loads `urllib`. It also knows nothing of control
characters, and would change the `>` that vertical files keep.
"""

import re

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"}
_CHARACTERS = {entity: character for character, entity in _ENTITIES.items()}

_MARKUP_ESCAPES = {ord(character): _ENTITIES[character] for character in "&<"}
# XML 1.0 has no way to write most control characters, so Unicode's pictures of them stand in.
_ESCAPES = {
    **{code: chr(0x2400 + code) for code in range(0x20)},
    **{code: f"&#{code};" for code in (0x9, 0xA, 0xD, 0x85, 0x2028, 0x2029)},
    **{ord(character): _ENTITIES[character] for character in '&<>"'},
    **dict.fromkeys((0xFFFE, 0xFFFF), "\ufffd"),
}


def escape(text: str) -> str:
    """For an element's content, or an attribute in double quotes."""
    return text.translate(_ESCAPES)


def escape_markup(text: str) -> str:
    """Only `&` and `<`, which would begin an entity or a tag."""
    return text.translate(_MARKUP_ESCAPES)


def unescape(text: str) -> str:
    """Resolve the five entities that XML defines."""
    return re.sub("|".join(_CHARACTERS), lambda entity: _CHARACTERS[entity[0]], text)

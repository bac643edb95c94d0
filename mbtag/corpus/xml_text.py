"""Users' text as XML text, and back.

`xml.sax.saxutils` takes 20 ms to import, since it loads `urllib`. It also knows nothing of control
characters, and would change the `>` that vertical files keep.
"""

import re

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"}
_CHARACTERS = {entity[1:-1]: character for character, entity in _ENTITIES.items()}
_NUMBER = r"#0*([0-9]{1,7})|#[xX]0*([0-9a-fA-F]{1,6})"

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


def character_of(name: str) -> str | None:
    """What `&name;` stands for, if it is a number or one of the five entities that XML defines."""
    if not (number := re.fullmatch(_NUMBER, name)):
        return _CHARACTERS.get(name)
    code = int(number[1]) if number[1] else int(number[2], 16)
    is_allowed = code in (0x9, 0xA, 0xD) or 0x20 <= code < 0xD800 or 0xE000 <= code < 0x110000
    return chr(code) if is_allowed else None


def unescape(text: str) -> str:
    """Resolve such references within a cell of a line, which can hold no tab or line end."""

    def resolve(reference: re.Match[str]) -> str:
        character = character_of(reference[1])
        return character if character and character >= " " else reference[0]

    return re.sub(r"&(#?\w+);", resolve, text)

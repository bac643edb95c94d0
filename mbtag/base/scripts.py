"""Scripts that are written without spaces. Each question about them has its own ranges."""

from mbtag.base.arrays import I64, U8, Flags

# A sign of untokenised text, since it is longer than words are:
# in hiragana and Han, or in Thai, Lao, Myanmar and Khmer.
UNSPACED_RUN = (
    "[\u3000\u3040-\u309f\u3400-\u9fff]{7,}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{20,}"
)


def is_unspaced(code: int) -> bool:
    """Whether a token may end after any letter of this script. For use in kernels too."""
    return (
        0x0E00 <= code <= 0x109F  # Thai, Lao, Tibetan, Myanmar
        or 0x1780 <= code <= 0x17FF  # Khmer
        or 0x1950 <= code <= 0x1BFF  # Tai scripts, Balinese
        or 0x2E80 <= code <= 0xA4CF  # kana, Han, Yi
        or 0xA980 <= code <= 0xAADF  # Javanese, Cham, Tai Viet
        or 0xF900 <= code <= 0xFAFF
        or 0xFF66 <= code <= 0xFF9F
        or 0x20000 <= code <= 0x3FFFF
    )


def is_wide(data: U8, places: I64) -> Flags:
    """Whether a character from U+3000 to U+9FFF, or from U+FF00 to U+FF7F, begins there."""
    first, second = (data.take(places + i, mode="clip") for i in (0, 1))
    return ((first >= 0xE3) & (first <= 0xE9)) | ((first == 0xEF) & (second >> 1 == 0xBC >> 1))

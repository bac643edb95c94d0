"""The names of Universal Dependencies treebanks: `en_ewt` is in the repository UD_English-EWT."""

import re

from mbtag.base.errors import UsageError

_LANGUAGES = """
af Afrikaans, akk Akkadian, am Amharic, grc Ancient_Greek, hbo Ancient_Hebrew, ar Arabic,
hy Armenian, aii Assyrian, bm Bambara, eu Basque, be Belarusian, bn Bengali, bho Bhojpuri,
br Breton, bg Bulgarian, bxr Buryat, yue Cantonese, ca Catalan, zh Chinese, xcl Classical_Armenian,
lzh Classical_Chinese, cop Coptic, hr Croatian, cs Czech, da Danish, nl Dutch, en English,
myv Erzya, et Estonian, fo Faroese, fi Finnish, fr French, gl Galician, ka Georgian, de German,
got Gothic, el Greek, he Hebrew, hi Hindi, hu Hungarian, is Icelandic, id Indonesian, ga Irish,
it Italian, ja Japanese, krl Karelian, kk Kazakh, kpv Komi_Zyrian, ko Korean, ky Kyrgyz, la Latin,
lv Latvian, lt Lithuanian, olo Livvi, mt Maltese, gv Manx, mr Marathi, pcm Naija, sme North_Sami,
no Norwegian, cu Old_Church_Slavonic, orv Old_East_Slavic, fro Old_French, fa Persian, pl Polish,
pt Portuguese, ro Romanian, ru Russian, sa Sanskrit, gd Scottish_Gaelic, sr Serbian, sd Sindhi,
sk Slovak, sl Slovenian, es Spanish, sv Swedish, tl Tagalog, ta Tamil, te Telugu, th Thai,
tr Turkish, uk Ukrainian, hsb Upper_Sorbian, ur Urdu, ug Uyghur, vi Vietnamese, wbp Warlpiri,
cy Welsh, hyw Western_Armenian, wo Wolof, yo Yoruba
"""
LANGUAGES = dict(entry.split() for entry in _LANGUAGES.split(","))

# Most names are in capitals. GitHub ignores case, but a mirror may not.
_WORDS = """
AfriBooms Alpino AnCora ArmTDP ArT Atis Autogramm Beginner Birchbark Bokmaal Bosque Cadhan Cairo
CAVaL Cypriot DANTEStocks ESLSpok FarPaHC FicTree FrameNet Giella GSDSimp GUMReddit IAHLTknesset
IAHLTwiki IcePaHC Isra Kaist Kenet Kyoto LassySmall Lattice LinES LittlePrince MarkIT Modern
Nonstandard Nynorsk NynorskLIA Old ParisStories ParlaMint ParTUT PatentChar Penn Perseus PetroGold
Poetry Porttinari PoSTWITA Pronouns Rhapsodie Ruthenian Scriptorium Sequoia Seraji SiMoNERo SweLL
SynTagRus Szeged Taiga Talbanken Tourism TreeGal TueCL TwittIrish UDante Ugnayan Valico Vedic
"""
_SPELLINGS = {word.lower(): word for word in _WORDS.split()}


def repository_of(name: str) -> str:
    """A repository's own name is taken as it is."""
    if re.fullmatch(r"UD_\w+-[A-Za-z0-9]+", name, re.ASCII):
        return name
    code, _, treebank = name.lower().partition("_")
    if not re.fullmatch("[a-z0-9]+", treebank):
        raise UsageError(
            f"expected a treebank such as en_ewt or UD_English-EWT, found {name!r}; "
            "they are listed at https://universaldependencies.org"
        )
    if code not in LANGUAGES:
        raise UsageError(
            f"unknown language code {code!r}; name the treebank's repository, such as "
            "UD_English-EWT, as listed at https://universaldependencies.org"
        )
    return f"UD_{LANGUAGES[code]}-{_SPELLINGS.get(treebank, treebank.upper())}"

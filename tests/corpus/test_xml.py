"""XML is annotated in place. Python's own XML parser is the judge of what comes out."""

import gzip
import random
import re
import time
from xml.etree import ElementTree

import numpy as np
import pytest

from mbtag.api.convert import convert
from mbtag.api.evaluate import evaluate_file
from mbtag.base.errors import DataError, UsageError
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.formats.xml import stream
from mbtag.corpus.prose.habits import WordHabits
from mbtag.corpus.reading import format_of, read_corpus, rewrite
from mbtag.corpus.request import Field, ReaderOptions, Request
from mbtag.corpus.sources import Source
from mbtag.corpus.spacing import Division, Tokens

ADDED = re.compile(r"</?(tei:)?(s|w|pc)( [^>]*)?/?>")
SPLITS = {"du": ["de", "le"], "cannot": ["can", "not"]}


def simple_tokeniser(text):
    """Words and single signs. A full stop ends a sentence."""
    found = list(re.finditer(rb"[\w\x80-\xff]+|\S", text.tobytes()))
    starts, ends = np.array([match.span() for match in found]).T.copy()
    division = Division.of(text, starts, ends, np.array([match[0] == b"." for match in found]))
    words = [SPLITS.get(form, [form]) for form in division.forms.tolist()]
    flat = Column.of(word for some in words for word in some)
    return division._replace(words=flat, n_words=np.array(list(map(len, words))))


simple_tokeniser.words = WordHabits()


def keywords(**options):
    return {"tokeniser": lambda: simple_tokeniser, "options": ReaderOptions(**options)}


def tei(body):
    header = "<teiHeader><title>Not this.</title></teiHeader>"
    return f"<TEI>{header}<text><body>{body}</body></text></TEI>\n"


@pytest.fixture
def marked(tag):
    """The body after tagging, without the labels."""

    def run(body, **options):
        output = tag(tei(body), **keywords(**options))
        ElementTree.fromstring(output)
        assert output.startswith(tei("").partition("</body>")[0])
        return re.sub(r' pos="L\d+"', "", re.search("(?s)<body>(.*)</body>", output)[1])

    return run


@pytest.fixture
def sentences(read):
    def run(content, **options):
        return list(map(" ".join, read(content, tagged=False, **keywords(**options))))

    return run


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<l>Owls sleep.</l>", "<l><s><w>Owls</w> <w>sleep</w><pc>.</pc></s></l>"),
        ("<p><hi>O</hi>wls</p>", "<p><s><w><hi>O</hi>wls</w></s></p>"),
        (
            "<p><hi>a mo</hi>use</p>",
            '<p><s><hi><w>a</w> <w part="I">mo</w></hi><w part="F">use</w></s></p>',
        ),
        (
            "<p><name>Tom</name>my</p>",
            '<p><s><name><w part="I">Tom</w></name><w part="F">my</w></s></p>',
        ),
        (
            "<l>a</l><l>b</l> <l>c</l>",
            '<l><s part="I"><w>a</w></s></l><l><s part="M"><w>b</w></s></l> '
            '<l><s part="F"><w>c</w></s></l>',
        ),
        (
            "<p><q>a. b</q> c</p>",
            '<p><q><s><w>a</w><pc>.</pc></s> <s part="I"><w>b</w></s></q> '
            '<s part="F"><w>c</w></s></p>',
        ),
        (
            "<p>a<note><p>Not. This.</p></note> b</p>",
            "<p><s><w>a</w><note><p>Not. This.</p></note> <w>b</w></s></p>",
        ),
        ('<p>sl-<lb break="no"/>\n eep</p>', '<p><s><w>sl-<lb break="no"/>\n eep</w></s></p>'),
        ("<p>cannot</p>", "<p><s><w>can</w><w>not</w></s></p>"),
        ("<p>du</p>", '<p><s><w>du<w norm="de"/><w norm="le"/></w></s></p>'),
        ("<p><s>a. b</s></p>", "<p><s><w>a</w><pc>.</pc> <w>b</w></s></p>"),
        (
            "<p>&#233;t<!-- > -->&#xE9; &lt;</p>",
            "<p><s><w>&#233;t<!-- > -->&#xE9;</w> <w>&lt;</w></s></p>",
        ),
    ],
)
def test_new_elements_fit_into_the_markup(marked, body, expected):
    assert marked(body) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<sp><speaker>A.</speaker><l>a <stage>Exit.</stage>b</l><l>c.</l></sp>", ["a b c ."]),
        ("<head>a</head><p>b <title>c</title> d</p>", ["a", "b c d"]),
        ("<p>a<lb/>b chil-<lb/>dren Anglo-<lb/>Saxon</p>", ["a b children Anglo - Saxon"]),
        ('<p>a-<lb break="yes"/>b c¬<pb/><fw>12</fw><lb/>d</p>', ["a - b cd"]),
        ("<p><choice><sic>teh</sic><corr>the</corr></choice> <sic>oul</sic></p>", ["the oul"]),
        ("<p>c<del>o</del><add>a</add>t <app><lem>a</lem><rdg>b</rdg></app></p>", ["cat a"]),
        ("<p><![CDATA[a <b>]]> c</p>", ["a < b > c"]),
    ],
)
def test_what_the_tagger_reads(sentences, body, expected):
    assert sentences(tei(body)) == expected


def test_options_name_elements(sentences, marked):
    content = tei("<l>a <note>n</note> b</l><l><foreign>x</foreign> c</l>")
    assert sentences(content, skip_elements="foreign") == ["a b c"]
    assert sentences(content, break_elements="l,lg") == ["a b", "x c"]
    assert sentences(content, tag_elements=["note"]) == ["a b x c", "n"]
    assert marked("<p>a <note>n</note> b</p>", tag_elements="note") == (
        '<p><s part="I"><w>a</w></s> <note><s><w>n</w></s></note> <s part="F"><w>b</w></s></p>'
    )


def test_fields_of_a_record_do_not_run_together(sentences):
    content = "<mails><mail><from>Tom</from><says>Hello <b>A</b>nn</says></mail></mails>"
    assert sentences(content) == ["Tom", "Hello Ann"]


def test_new_elements_take_the_prefix_of_the_root(tag):
    content = '<tei:TEI xmlns:tei="urn:t"><tei:p>a</tei:p></tei:TEI>'
    root = ElementTree.fromstring(tag(content, **keywords()))
    assert [element.tag for element in root.iter()][2:] == ["{urn:t}s", "{urn:t}w"]


def test_labels_stay_text(tag):
    for content in (tei("<p>a</p>"), tei("<s><w pos='x'>a</w></s>")):
        output = tag(content, label=lambda _: "<\"&'>", **keywords())
        assert ElementTree.fromstring(output).find(".//w").get("pos") == "<\"&'>"


def random_content(rng, depth=0):
    texts = ["a", "owl", "é", " ", " ", "\r\n", ". ", ",", "cannot ", " du ", "&amp;", "&two;"]
    marks = [
        "<lb/>",
        '<lb break="no"/>',
        "<!-- <p> -->",
        "<?a b?>",
        "<![CDATA[<&]]>",
        "<pb n='>'/>",
    ]
    parts = []
    for _ in range(rng.randint(0, 6)):
        if depth < 4 and rng.random() < 0.35:
            name = rng.choice(["hi", "hi", "name", "l", "p", "note", "del", "stage"])
            parts.append(f"<{name}>{random_content(rng, depth + 1)}</{name}>")
        else:
            parts.append(rng.choice(marks if rng.random() < 0.15 else texts))
    return "".join(parts)


@pytest.mark.parametrize("seed", range(12))
def test_any_document_comes_back(tag, sentences, monkeypatch, seed):
    rng, options = random.Random(seed), {"tag_elements": "note" if seed % 2 else None}
    body = "".join(f"<p>{random_content(rng)}</p>\n" for _ in range(60))
    content = '<!DOCTYPE TEI [<!ENTITY two "x y">]>\n' + tei(body)
    output = tag(content, **keywords(**options))
    assert ADDED.sub("", output) == content
    root = ElementTree.fromstring(output)
    assert not root.findall(".//s//s")
    assert len(root.findall(".//w")) == len(root.findall(".//s//w")) > 50
    assert all(not (s.text or "").strip() for s in root.iter("s"))
    expected = sentences(content, **options)
    assert len(root.findall(".//s[@part='I']")) == len(root.findall(".//s[@part='F']"))
    whole = [s for s in root.iter("s") if s.get("part") in (None, "I")]
    assert len(whole) == len(expected)
    assert sorted(sentences(output)) == sorted(expected)

    monkeypatch.setattr(stream, "CHUNK_SIZE", 600)
    monkeypatch.setattr(stream, "_PROSE_SIZE", 300)
    monkeypatch.setattr("mbtag.corpus.formats.xml.document._ENOUGH_TEXT", 10)
    monkeypatch.setattr("mbtag.corpus.reading.CHUNK_SIZE", 400)
    read = Source.read
    monkeypatch.setattr(Source, "read", lambda self, size=99: read(self, min(size, 7 + seed)))
    assert tag(content, **keywords(**options)) == output
    assert sorted(sentences(output)) == sorted(expected)


def test_a_paragraph_without_end_is_cut(tag, monkeypatch, capsys):
    for name in ("CHUNK_SIZE", "_PROSE_SIZE", "_MAX_SIZE"):
        monkeypatch.setattr(stream, name, 500)
    content = tei(f"<p><hi>{'An owl &amp; it. ' * 200}</hi></p>")
    output = tag(content, **keywords())
    assert ADDED.sub("", output) == content
    assert len(ElementTree.fromstring(output).findall(".//s")) == 200
    assert "--break-elements" in capsys.readouterr().err


TOKENISED = {
    "tei": tei(
        '<p><s><w pos="N" lemma="o">Owls</w> <w pos="V" lemma="n">n<hi>a</hi>p</w>'
        '<pc pos="P" lemma=".">.</pc></s> <s><w lemma="&amp;" pos="C">&amp;</w></s></p>'
    ),
    "join": tei(
        '<p><w pos="N" lemma="o">Owls</w>\n<w pos="V" lemma="n">nap</w>\n'
        '<pc pos="P" lemma="." join="left">.</pc>\n<w lemma="&amp;" pos="C">&#38;</w></p>'
    ),
    "bnc": '<bncDoc><s><w pos="N" hw="o">Owls </w><w pos="V" hw="n">nap</w><c pos="P" hw=".">. </c>'
    '</s><s><w pos="C" hw="&amp;">&amp;</w></s></bncDoc>',
    "proiel": """<proiel><source><title>A rather long title of a work</title><div><sentence>
<token form="Owls" part-of-speech="N" lemma="o" presentation-after=" "><slash id="1"/></token>
<token empty-token-sort="v"/><token form="nap" part-of-speech="V" lemma="n"/>
<token form="." part-of-speech="P" lemma="." presentation-after=" "/></sentence><sentence>
<token form="&amp;" part-of-speech="C" lemma="&amp;"/></sentence></div></source></proiel>""",
    "tiger": """<corpus><head><value name="N">a noun, common or proper</value></head><body>
<s><graph><terminals>
<t word="Owls" pos="N" lemma="o"/>
<t word="nap" pos='V' lemma="n" />
<t word="." pos="P" lemma="."/>
</terminals><nonterminals><nt cat="S"/></nonterminals></graph></s>
<s><graph><terminals><t word="&amp;" pos="C" lemma="&amp;"/></terminals></graph></s></body></corpus>
""",
    "folia": """<FoLiA><metadata><annotations><pos-annotation/></annotations></metadata><text><s>
<t>Owls nap.</t><w><t class="ocr">0wls</t><t>Owls</t><pos class="N"/><lemma class="o"/></w>
<w space="no"><t>nap</t><alt><pos class="X"/></alt><pos class="V"/><lemma class="n"/></w>
<w> <t>.</t> <pos class="P"/><lemma class="."/></w></s>
<s><w><t>&amp;</t><pos class="C"/><lemma class="&amp;"/></w></s></text></FoLiA>""",
}


@pytest.mark.parametrize("kind", TOKENISED)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_tokenised_xml_is_read_and_tagged(read, tag, saved, kind, line_end):
    content = "\ufeff" * (line_end != "\n") + TOKENISED[kind].replace("\n", line_end)
    assert read(content) == [[("Owls", "N"), ("nap", "V"), (".", "P")], [("&", "C")]]
    assert [lemma for s in read(content, column="LEMMA") for _, lemma in s] == list("on.&")
    tokens = Tokens.of(read_corpus([saved(content)], Request(spacing=True)).sentences)
    assert tokens.spaced.tolist() == [True, kind == "tiger", True, True]

    output = tag(content)
    assert read(output) == [[("Owls", "L4"), ("nap", "L3"), (".", "L1")], [("&", "L1")]]
    assert re.sub(r'"L\d"', "", output) == re.sub(r"""["'][NVPC]["'](?!>a noun)""", "", content)
    more = tag(content, fields=[Field.named("feats"), Field.named("deprel")])
    ElementTree.fromstring(more.encode())
    assert read(more) == read(content)
    assert read(more, column="feats") == read(more, column="deprel") == read(output)


def test_a_text_without_its_punctuation_teaches_no_spacing(saved):
    path = saved(TOKENISED["proiel"].replace('after=" "', 'after=", "'))
    request = Request(labels=(Field.named(None),), spacing=True)
    assert Tokens.of(read_corpus([path], request).sentences).spaced.all()


def test_folia_loses_what_described_the_old_tag(tag):
    content = """<FoLiA><metadata><annotations></annotations></metadata><s><w><t>a</t>
<pos set="cgn" class="N(ev)" head="N"><feat subset="getal" class="ev"/></pos></w></s></FoLiA>"""
    root = ElementTree.fromstring(tag(content))
    assert root.find(".//pos").attrib == {"set": "cgn", "class": "L1"}
    assert root.find(".//feat") is None
    assert root.find(".//annotations/pos-annotation") is not None


def test_retagging_drops_old_confidences_and_blank_features(tag):
    content = tei('<w pos="N" msd="a=b" confidence="0.912">a</w> <w confidence="high">b</w>')
    output = tag(content, label=lambda _: "_", fields=[Field.named("upos"), Field.named("feats")])
    assert output == tei('<w pos="_">a</w> <w confidence="high" pos="_">b</w>')


def test_attributes_are_named(read):
    content = tei('<s><w norm="owl" c5="NN1">oule</w></s>')
    assert read(content, column="C5", **keywords(word_column="norm")) == [[("owl", "NN1")]]
    with pytest.raises(DataError, match=r"attribute pos .* found norm, c5; .* --column"):
        read(content)
    with pytest.raises(UsageError, match="name an attribute"):
        read(content, column="3")
    with pytest.raises(UsageError, match="running text"):
        read(tei("<p>a</p>"))


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "windows-1252", "UTF-16"])
def test_the_declared_encoding_is_kept(saved, encoding):
    content = f'<?xml version="1.0" encoding="{encoding}"?>\n' + tei("<p>café</p>")

    def add(batch):
        assert batch.words.tolist() == ["café"]
        return [(Field.named(None), Column(batch.words.ids, Symbols.of(["ř"])))]

    pieces = rewrite(add, [saved(content.encode(encoding))], Request(**keywords()))
    output = b"".join(map(bytes, pieces))
    assert ADDED.sub("", output.decode(encoding)) == content
    assert ElementTree.fromstring(output).find(".//w").get("pos") == "ř"


def test_entities(sentences, saved):
    secret = saved("secret", "secret.txt")
    declared = f'<!ENTITY s "&#383;"><!ENTITY ss "&s;&s;"><!ENTITY x SYSTEM "{secret}">'
    doctype = f'<!DOCTYPE TEI SYSTEM "{secret}" [{declared}]>'
    assert sentences(doctype + tei("<p>e&ss;e &x; caf&eacute;</p>")) == ["eſſe café"]


LAUGHS = "".join(f'<!ENTITY a{i + 1} "{f"&a{i};" * 10}">' for i in range(12))
CHAIN = "".join(f'<!ENTITY a{i + 1} "&a{i};">' for i in range(30_000))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<TEI>\n<p>a\n</TEI>", ":3: malformed XML .* not closed"),
        ("<TEI>\n<p>a & b</p></TEI>", ":2: malformed XML .*&amp;"),
        ("<TEI>\n<p>a</p>\n", ":3: malformed XML .* ends too early"),
        ("<doc>a b</doc>\n<doc>c d</doc>", ":2: malformed XML .* one element around"),
        (b"<TEI>\n<p>caf\xe9 a</p></TEI>", ":2: expected UTF-8"),
        (f'<!DOCTYPE p [<!ENTITY a0 "ha">{LAUGHS}]><p n="&a12;">&a12;</p>', ":1: an entity may"),
        (f'<!DOCTYPE p [<!ENTITY a0 "ha">{CHAIN}]><p>&a30000;</p>', "5,000 entities"),
        ('<!DOCTYPE p [<!ENTITY a "&a;">]><p>&a;</p>', "holds itself"),
        (f'<!DOCTYPE p [<!ENTITY a "{"a " * 30000}">]><p>{"&a;" * 30000}</p>', "entities"),
        ("<TEI>\n" + "<hi>" * 500_000, ":2: elements may be nested 1,000 deep"),
        (tei(f"\n<p>{'a' * 70_000}</p>"), ":2: a token may hold 64 KiB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_xml_is_refused_quickly(sentences, content, message):
    sentences(tei("<p>a</p>"))  # compiles the kernels
    start = time.process_time()
    with pytest.raises(DataError, match=message):
        sentences(content)
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    ("content", "format"),
    [
        ("<TEI>\n<l>The owl sleeps.</l>\n</TEI>\n", "xml"),
        ("<TEI>\n<l>\nThe owl sleeps.\n</l>\n</TEI>\n", "xml"),
        ('<?xml version="1.0"?>\n<doc>\nThe owl sleeps.\n</doc>\n', "xml"),
        ('<doc id="1">The owl sleeps.</doc>', "xml"),
        ("<TEI>\n<s>\nThe\nowl\n</s>\n</TEI>\n", "vertical"),
        ('<?xml version="1.0"?>\n<text>\nThe\tD\n<\tX\n</text>\n', "vertical"),
        ("<s> the owl sleeps </s>\n<s> it does </s>\n", "text"),
        ("<unk> owl sleeps well .\n", "text"),
    ],
)
def test_xml_is_told_from_its_neighbours(saved, content, format):
    assert format_of(saved(content), Request()) == format


def test_two_documents_do_not_share_an_output(tag):
    with pytest.raises(UsageError, match="--out-dir"):
        tag(TOKENISED["tei"], TOKENISED["tei"])


def test_vertical_text_has_structures_and_glue(saved):
    content = tei(
        '<div xml:id="d" n=\'"1"\n 2\'><p/><pb n="2"/><l><s xml:id="a" part="I"><name><w>Tom</w>'
        '</name><pc>,</pc></s></l><l><s part="F"><w>R&amp;B</w></s> <s><w>Go</w></s></l></div>'
    )
    assert convert(saved(content), "vertical").split("\n") == [
        *("<TEI>", "<text>", "<body>", '<div id="d" n="&quot;1&quot; 2">', '<pb n="2"/>'),
        *('<s id="a">', "<l>", "<name>", "Tom", "<g/>", "</name>", ",", "</l>", "<l>"),
        *("R&amp;B", "</s>", "<s>", "Go", "</s>", "</l>", "</div>", "</body>", "</text>"),
        *("</TEI>", ""),
    ]


def test_vertical_text_is_read_as_corpus_tools_do(read, saved):
    rows = ["<sentence>", "It\tP", "<g/>", "&#39;s\tV", "</sentence>", '<sentence n="2">']
    content = "\n".join([*rows, "&#x41;&amp;#66;&#9;\tN", "</sentence>", ""])
    assert read(content) == [[("It", "P"), ("'s", "V")], [("A&#66;&#9;", "N")]]
    assert convert(saved(content), "raw").startswith("It's\n")


def test_files_with_and_without_tokens_are_read_together(read):
    found = read(tei("<p>a</p>"), tei("<w>b</w>"), tagged=False, **keywords())
    assert found == [["a"], ["b"]]


def test_conllu_gets_lemmas_and_features_in_their_fields(saved):
    content = tei('<s><w pos="NOUN" lemma="owl" msd="Number=Plur">Owls</w></s>')
    assert "1\tOwls\towl\tNOUN\t_\tNumber=Plur\t" in convert(saved(content), "conllu")


def test_a_copy_of_the_gold_is_not_scored(saved):
    gold = saved(TOKENISED["tei"], "gold")
    with pytest.raises(UsageError, match="name the gold files"):
        evaluate_file(gold, [])
    tagged = saved(TOKENISED["tei"].replace('pos="V"', 'pos="N"'), "tagged")
    assert evaluate_file(tagged, [gold]).report()["accuracy"] == 0.75
    with pytest.raises(UsageError, match="just the gold LEMMA"):
        evaluate_file(tagged, [gold], column="lemma")


def test_the_commands_take_real_tei(mbtag, shared, tmp_path):
    novel, play = (shared / f"files/{name}.xml.gz" for name in ("tupper", "medea"))
    model, tagged = tmp_path / "m.mbt", tmp_path / "tagged.xml"
    learnt = mbtag("train", novel, "--recipe", "igtree", "-o", model).stderr
    assert "42,879 tokens in 1,409 sentences" in learnt
    mbtag("tag", model, play, "-o", tagged)
    original = gzip.decompress(play.read_bytes())
    assert ADDED.sub("", tagged.read_bytes().decode()).encode() == original
    assert len(ElementTree.parse(tagged).findall(".//{*}l//{*}w")) > 5000
    assert '"accuracy": 1' in mbtag("eval", model, tagged, "--json").stdout

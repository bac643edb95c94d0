"""`mbtag mbtg`."""

import click

from mbtag.cli.shared.own_flags import OwnFlags


@click.command("mbtg", cls=OwnFlags, follows="MBT 3.6")
def command(arguments: list[str]) -> None:
    """Make a tagger, with the flags of MBT's mbtg.

    It writes CORPUS.settings for `mbtag mbt`, MBT's lexicon files, and the model
    CORPUS.settings.mbt, which all other mbtag commands read too.

    \b
    -T FILE    the corpus: a word and its tag on each line
    -E FILE    the same with further columns before the tag
    -e MARKER  what ends a sentence: <utt> (default), or EL for an empty line
    --tabbed   only tabs separate columns
    -p, -P     patterns for known (ddfa) and unknown words (dFapsss)
    -O"FLAGS"  TiMBL's flags: for both case bases, then after K: and U: for one
    -% N       least share of a tag in an ambiguity class, in percent (5)
    -M N       how many frequent words w and W spell out (100)
    -n N       words seen at most N times stand for unknown words (5)
    -s FILE    the settings file; the other files go in its folder
    -k, -u     other names for the model
    -l, -L     other names for the ambiguity classes and the frequent words
    -t FILE    also write the tags with their counts
    -X         also write the cases; -K and -U name their files
    -D LEVEL   LogSilent leaves out the log
    --encoding NAME  the encoding of the input, if not UTF-8
    -V         show the version

    \b
    mbtag mbtg -T train.txt -p ddfa -P dFapsss -O"K: -a1 U: -a0 -mM -k9"
    """
    from mbtag.compat.mbt.generate import generate

    generate(arguments)

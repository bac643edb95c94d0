"""`mbtag mbt`."""

import click

from mbtag.cli.shared.own_flags import OwnFlags


@click.command("mbt", cls=OwnFlags, follows="MBT 3.6")
def command(arguments: list[str]) -> None:
    """Tag text, with the flags and the output of MBT's mbt.

    The tagger must come from `mbtag mbtg`. Without -t, -T or -E, standard input is tagged.

    \b
    -s FILE    the settings file; the other flags override it
    -t FILE    untagged text, with the marker after each sentence
    -T FILE    tagged text, which is also scored
    -E FILE    the same with further columns, for a tagger made with -E
    -e MARKER  what ends a sentence: <utt>, EL (an empty line) or NL (a line end)
    --tabbed   only tabs separate tokens and columns
    -o FILE    where the output goes
    -B N       the width of the beam (1)
    -v cf+db+di  add the confidence, the distribution, the distance
    -O"FLAGS"  other TiMBL flags; an IGTree cannot be changed
    -k, -u     the model
    -l, -L     files with the ambiguity classes and the frequent words
    -D LEVEL   LogSilent leaves out the summary
    --encoding NAME  the encoding of the input, if not UTF-8
    -V         show the version

    \b
    echo "The owl sleeps . <utt>" | mbtag mbt -s train.txt.settings
    """
    from mbtag.compat.mbt.tag import tag

    tag(arguments)

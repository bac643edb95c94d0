"""`mbtag timbl`: TiMBL's flags, files and output lines, translated to and from a `TableModel`."""

import click

from mbtag.cli.shared.own_flags import OwnFlags


@click.command("timbl", cls=OwnFlags, follows="TiMBL 6.5")
def command(arguments: list[str]) -> None:
    """Classify cases, with the flags and output of TiMBL.

    \b
    mbtag timbl -f dimin.train -t dimin.test -mM -k3 +vdb+di

    \b
    Input     -f FILE        training cases
              -t FILE        test cases, or leave_one_out (--sloppy), or cross_validate
              -i FILE        a model that -I saved, in place of -f
              -F FORMAT      C4.5, Columns, Tabbed or ARFF
              -T N           the field that holds the class
              -s, -s0, -s1   exemplar weights; --occurrences=train|test|both for counts
              -P FOLDER      where the inputs are
              --encoding=E   if not UTF-8
    Learner   -a N           0 IB1, 1 IGTree, 2 TRIBL (-q N), 3 IB2 (-b N), 4 TRIBL2
              -w N           0 nw, 1 gr, 2 ig, 3 x2, 4 sv, or FILE[:N]
              -m METRICS     O, M, J, S, N, L, DC and I, as in -mM:N3:I5-7
              -k N, -L N, -B N, -d Z|ID|IL|ED:A[:B], +x, +D
    Output    -o FILE        the answers (- is standard output); -O FOLDER
              +v LEVELS      db, di, cf, md, n, k, as, cs, cm and s, joined by +
              -G0, -G1:F, -G2, --Beam=N, -M N
              +%             the score, in a file of its own
              -I FILE        save the model, in mbtag's format
              -W FILE        save the feature weights
    Speed     --clones=N     threads
    """
    from mbtag.compat.timbl.experiment import run

    run(arguments)

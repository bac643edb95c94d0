#!/bin/sh
# Run the main commands on the sample data, with the mbtag that a given Python has installed.
#
#     sh scripts/check_commands.sh PYTHON
set -eu
python=$1
data=$(cd "$(dirname "$0")/../data" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mbtag() {
    "$python" -m mbtag "$@" 2>log || { echo "failed: mbtag $*" >&2; cat log >&2; exit 1; }
}

# Fail unless the model tags nine in ten of the test words rightly.
check_accuracy() {
    mbtag tag "$1" "$data/test.conllu" >tagged.conllu
    paste "$data/test.conllu" tagged.conllu |
        awk -F '\t' '$1 ~ /^[0-9]+$/ { n++; right += $4 == $14 } END { exit !(right > 0.9 * n) }' ||
        { echo "failed: $1 tags badly" >&2; exit 1; }
}

mbtag --help >/dev/null  # this imports every command
mbtag train "$data/train.conllu" -o forest.mbt
check_accuracy forest.mbt
mbtag train "$data/train.conllu" --recipe igtree -o igtree.mbt
check_accuracy igtree.mbt
mbtag eval forest.mbt "$data/test.conllu" --report report.html >/dev/null
mbtag inspect igtree.mbt >/dev/null
mbtag explain forest.mbt "We book a table ." --word book >/dev/null
echo "The owl sleeps ." | mbtag tag forest.mbt | grep -q The/DET
mbtag tag forest.mbt "$data/test.conllu" -o tagged.conllu.zst
mbtag convert tagged.conllu.zst --to columns -o tagged.tsv
mbtag classify train "$data/plurals.csv" --column plural --ignore noun -o plurals.mbt
mbtag classify apply plurals.mbt "$data/nouns.csv" >/dev/null
mbtag graph build "$data/train.conllu" --lower -o edges.tsv
mbtag graph cluster edges.tsv >/dev/null
mbtag discover pos "$data/train.conllu" --classes 12 -o classes.mbt
"$python" -c "import mbtag; assert mbtag.load('forest.mbt').tag(['The', 'owl'])[0] == 'DET'"

#!/bin/sh
# Install the last commit as users do, and run the main job outside the checkout.
#
#     sh scripts/check_install.sh [pip-wheel] [pip-git] [uv-wheel] [uv-git] [uv-lowest]
#
# `uv-lowest` takes the oldest releases that pyproject.toml allows. PYTHON names the interpreter.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH
[ $# -gt 0 ] || set -- pip-wheel pip-git uv-wheel uv-git uv-lowest

git clone --quiet "$root" source
uv build --quiet --python "$python" --out-dir . source
wheel=$(echo ./*.whl)

for way in "$@"; do
    case $way in
        *-git) package="git+file://$work/source" ;;
        uv-lowest) package="--resolution lowest-direct -r source/pyproject.toml $wheel" ;;
        *) package=$wheel ;;
    esac
    case $way in
        pip-*) "$python" -m venv "$way"; "$way/bin/pip" install --quiet $package ;;
        *) uv venv --quiet --python "$python" "$way"; uv pip install --quiet -p "$way" $package ;;
    esac
    "$way/bin/mbtag" train source/data/train.conllu -o "$way.mbt"
    "$way/bin/mbtag" eval "$way.mbt" source/data/test.conllu --report "$way.html" >/dev/null
    echo "The owl sleeps ." | "$way/bin/mbtag" tag "$way.mbt" | grep The/DET
    "$way/bin/python" -c "import mbtag; assert mbtag.load('$way.mbt').tag(['The']) == ['DET']"
    echo "$way: works"
done

#!/bin/sh
# Check what `make test` does not: other Pythons, libraries and kernels. Each check starts with an
# empty kernel cache, and two run at a time.
#
#     sh scripts/check_platforms.sh [newest] [lowest] [njit] [unchecked]
#
# newest     the newest Python of conda-forge, with the newest libraries; it needs micromamba
# lowest     the oldest libraries that pyproject.toml allows
# njit       the plain back end of the kernels
# unchecked  kernels without bounds checks, as users get them
#
# PYTHON names an interpreter that has the `test` extra, and UV names uv.
set -eu
cd "$(dirname "$0")/.."
python=$(realpath -s "${PYTHON:-.venv/bin/python}")
uv=${UV:-uv}

[ $# -gt 0 ] || set -- lowest newest njit unchecked
if [ $# -gt 1 ]; then
    printf '%s\n' "$@" | xargs -n 1 -P 2 sh scripts/check_platforms.sh
    exit
fi

check=$1
work=$(mktemp -d)
trap 'status=$?; rm -rf "$work"; echo "$check: exit status $status"' EXIT
unset PYTHONPATH MBTAG_BACKEND
export MBTAG_CACHE="$work/kernels" NUMBA_CACHE_DIR="$work/numba" NUMBA_BOUNDSCHECK=0

# install BASE_PYTHON UV_ARGUMENT...: from here on, $python is that of a new environment.
install() {
    "$uv" venv --quiet --python "$1" "$work/venv"
    shift
    python=$work/venv/bin/python
    "$uv" pip install --quiet --python "$python" --requirements pyproject.toml "$@"
    "$uv" pip install --quiet --python "$python" . hypothesis pytest
}

run_tests() {
    "$python" -m pytest --quiet -p no:cacheprovider --basetemp "$work/tests" "$@"
}

case $check in
    newest)
        micromamba create --quiet --yes --prefix "$work/python" \
            --override-channels --channel conda-forge python
        install "$work/python/bin/python"
        "$python" --version
        sh scripts/check_commands.sh "$python"
        run_tests tests/base/test_container.py tests/sturdiness/test_old_models.py
        ;;
    lowest)
        install "$python" --resolution lowest-direct --extra all
        sh scripts/check_commands.sh "$python"
        run_tests tests/ecosystem/test_adapters.py
        ;;
    njit)
        MBTAG_BACKEND=njit PYTHONPATH=$PWD sh scripts/check_commands.sh "$python"
        ;;
    unchecked)
        run_tests tests/features tests/forest/test_shortcuts.py tests/forest/test_voting.py \
            tests/memory/test_trie.py tests/memory/test_learners.py tests/corpus/test_streaming.py \
            tests/sturdiness/test_old_models.py
        ;;
    *)
        echo "expected newest, lowest, njit or unchecked, found $check" >&2
        exit 2
        ;;
esac

"""Fetch a Universal Dependencies treebank at a fixed release."""

import gzip
import re
import shlex
import shutil
import tarfile
import tempfile
import zlib
from collections import Counter
from contextlib import ExitStack
from http.client import HTTPException
from pathlib import Path
from typing import IO, NamedTuple
from urllib.error import HTTPError
from urllib.request import urlopen

from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike, replacing
from mbtag.corpus.treebanks import repository_of

BASE_URL = "https://github.com/UniversalDependencies"
RELEASE = "2.16"

_TIMEOUT = 60  # seconds of silence
_BLOCK = 1 << 16
# Only plain names at the archive's top are taken, so nothing is written outside the folder.
_CORPUS = re.compile(r"[^/]+/((\w+)-ud-[\w-]+\.conllu)", re.ASCII)
_NOTES = re.compile(r"[^/]+/(LICENSE\.txt|README\.md|README\.txt)")


class Treebank(NamedTuple):
    repository: str
    release: str
    url: str
    licence: str  # as its makers name it
    corpora: list[Path]
    notes: list[Path]  # the licence's text, and the README with the credits
    advice: str  # what to train on, unless that is the one training file


def download(
    name: str,
    folder: PathLike = ".",
    *,
    release: str = RELEASE,
    base_url: str = BASE_URL,
    force: bool = False,
) -> Treebank:
    """Put the treebank's files in `folder`. Only with `force` is a different file replaced."""
    repository, release = repository_of(name), release.removeprefix("r")
    if not re.fullmatch(r"[0-9]+\.[0-9]+", release):
        raise UsageError(f"expected a release such as {RELEASE}, found {release!r}")
    if not re.fullmatch(r"https?://[!-~]+", base_url):
        raise UsageError(f"expected a base URL such as {BASE_URL}, found {base_url!r}")
    url = f"{base_url.rstrip('/')}/{repository}/archive/refs/tags/r{release}.tar.gz"
    with tempfile.TemporaryFile() as archive:
        _fetch(url, archive, repository)
        try:
            top, licence, corpora, notes = _unpack(archive, Path(folder), force)
        except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
            message = f"expected a treebank's archive, but {error}; try again, or check --base-url"
            raise DataError(message, url) from None
    # GitHub finds a repository in any case, and names the archive's folder in the right one.
    if top.lower().startswith(repository.lower()):
        repository = top[: len(repository)]
    return Treebank(repository, release, url, licence, corpora, notes, _advice(corpora))


def _advice(corpora: list[Path]) -> str:
    training = [path for path in corpora if "-ud-train" in path.name]
    if not all(map(_has_words, training or corpora)):
        return (
            "this treebank comes without its text, so its words are `_`; get them as its README "
            "says before you train, or choose another treebank"
        )
    names = shlex.join(map(str, training or corpora))
    command = f"`mbtag train {names} -o model.mbt`"
    if not training:
        return (
            f"this treebank has no training file; train on what there is, with {command}, "
            f"and measure with `mbtag cv {names}`"
        )
    return f"the training set is split; train on all of it: {command}" if training[1:] else ""


def _has_words(path: Path) -> bool:
    """Where the text may not be passed on, a treebank has `_` in place of each word."""
    with path.open("rb") as file:
        blanks = Counter(line.split(b"\t")[1:2] == [b"_"] for line in file if line[:1].isdigit())
    return blanks[True] <= blanks[False]


def _fetch(url: str, target: IO[bytes], title: str) -> None:
    from tqdm import tqdm

    try:
        with urlopen(url, timeout=_TIMEOUT) as response:
            with tqdm.wrapattr(
                target, "write", response.length, desc=title, leave=False, disable=None
            ) as counted:
                shutil.copyfileobj(response, counted)
            if response.length:
                raise DataError("the download was cut off; try again", url)
    except HTTPError as error:
        fix = "check the name and the release at https://universaldependencies.org"
        message = f"the server says {error.code} {error.reason}"
        raise DataError(f"{message}; {fix if error.code == 404 else 'try again'}", url) from None
    except (OSError, HTTPException, ValueError) as error:
        reason = getattr(error, "reason", error)
        message = f"the download failed ({reason}); check the network, or give --base-url a mirror"
        raise DataError(message, url) from None


def _unpack(
    archive: IO[bytes], folder: Path, force: bool
) -> tuple[str, str, list[Path], list[Path]]:
    """The archive's top folder, the licence, the corpora and the notes.

    All files get their names together, once gzip's checksum has vouched for the archive.
    """
    archive.seek(0)
    with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r:") as tar:
        members = [member for member in tar if member.isfile()]
        while stream.read(_BLOCK):
            pass
        found = {m: match for m in members if (match := _CORPUS.fullmatch(m.name))}
        if not found:
            raise tarfile.ReadError("it has no CoNLL-U files")
        prefix = min(match[2] for match in found.values())
        corpora = {m: folder / match[1] for m, match in found.items()}
        notes = {
            m: folder / f"{prefix}-{match[1]}"
            for m in members
            if (match := _NOTES.fullmatch(m.name))
        }
        contents = {
            path: content
            for member, path in (notes | corpora).items()
            if (content := tar.extractfile(member))
        }
        licence = _licence({path.name: contents[path].read(1 << 20) for path in notes.values()})
        _write(contents, folder, force)
    top = next(iter(found)).name.partition("/")[0]
    return top, licence, sorted(corpora.values()), sorted(notes.values())


def _write(contents: dict[Path, IO[bytes]], folder: Path, force: bool) -> None:
    for path, content in contents.items():
        content.seek(0)
        if not force and path.exists() and path.read_bytes() != content.read():
            raise UsageError(f"{path} exists and differs; choose another folder, or give --force")
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        for path, content in contents.items():
            content.seek(0)
            file = stack.enter_context(replacing(path))
            shutil.copyfileobj(content, file)
            file.flush()


def _licence(notes: dict[str, bytes]) -> str:
    """The README's machine-readable line, or else the start of the licence."""
    for name in sorted(notes, reverse=True):
        text = notes[name].decode(errors="replace")
        lines = re.findall(r"^License: *(.+)", text, re.MULTILINE)
        if words := (lines[-1] if lines else text if "LICENSE" in name else "").split():
            return "".join(filter(str.isprintable, " ".join(words)))[:300]
    return "not stated"

"""Tag many files into a folder, here or on a cluster, and resume where an earlier run stopped.

The folder's journal has a line `[name, stamp]` for each output, and a later line replaces an
earlier one. The stamp is a digest of all that the output depends on, or null while it is due.
"""

import hashlib
import json
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TextIO

from mbtag.api.tagging import Options, tag_files, tag_to_file
from mbtag.base import container
from mbtag.base.cluster import ClusterError, on_cluster, spread
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike
from mbtag.base.messages import message_of
from mbtag.base.version import __version__
from mbtag.models import Model, load_model

JOURNAL = ".mbtag-journal"

_FILES_PER_THREAD = 64  # so that one large file keeps no worker waiting
_loading = threading.Lock()


class Task(NamedTuple):
    source: Path
    name: str  # of its output, within the folder
    stamp: str


class FolderJob:
    """What is left to do. Making one changes nothing, and refuses what would lose a file."""

    def __init__(
        self,
        model: Model,
        paths: Sequence[PathLike],
        folder: PathLike,
        options: Options,
        force: bool = False,
    ) -> None:
        self.model, self.folder, self.options = model, Path(folder), options
        if not os.fspath(folder) or (self.folder.exists() and not self.folder.is_dir()):
            raise UsageError(f"--out-dir takes a folder, found {os.fspath(folder)!r}")
        tag_files(model, [], options)  # reads nothing, and refuses options that do not fit
        setting = hashlib.sha256(container.to_bytes(model)).hexdigest(), options, __version__
        sources = _sources(paths, self.folder)
        _refuse_writing_to_inputs(sources, self.folder)
        stamps = _read_journal(self.folder / JOURNAL)
        self.tasks: list[Task] = []
        for name, source in sources.items():
            task, target = Task(source, name, _stamp(source, setting)), self.folder / name
            if force or not target.exists():
                self.tasks.append(task)
            elif name not in stamps:
                raise UsageError(
                    f"{target} exists and was not written by --out-dir; "
                    "choose another folder, or add --force to replace it"
                )
            elif stamps[name] != task.stamp:
                self.tasks.append(task)
        self.n_finished = len(sources) - len(self.tasks)

    def run(self, scheduler: str | None = None) -> Iterator[str | None]:
        """Do the tasks. For each comes None, or what was wrong with its file."""
        if not self.tasks:
            return
        with on_cluster(scheduler):
            self.folder.mkdir(parents=True, exist_ok=True)
            with (self.folder / JOURNAL).open("a", encoding="ascii") as journal:
                journal.write("\n")  # a killed run may have left half a line
                for task in self.tasks:
                    _note(journal, task.name, None)
                    (self.folder / task.name).parent.mkdir(parents=True, exist_ok=True)
                faults = self._run_here() if scheduler is None else self._run_on_cluster()
                for fault, task in zip(faults, self.tasks, strict=True):
                    if fault is None:
                        _note(journal, task.name, task.stamp)
                    yield fault

    def _run_here(self) -> Iterator[str | None]:
        for source, name, _ in self.tasks:
            yield _try_to_tag(self.model, source, self.folder / name, self.options)

    def _run_on_cluster(self) -> Iterator[str | None]:
        """Workers write to a scratch folder, so that one that dies leaves nothing behind."""
        with TemporaryDirectory(
            prefix=".mbtag-", dir=self.folder.absolute(), ignore_cleanup_errors=True
        ) as name:
            scratch = Path(name)
            scratch.chmod(self.folder.stat().st_mode)
            self.model.save(scratch / "model")
            jobs = [
                (task.source.absolute(), scratch / f"{i}{task.source.suffix}")
                for i, task in enumerate(self.tasks)
            ]
            work = partial(_tag_on_worker, scratch / "model", self.options)
            faults = spread(work, jobs, _FILES_PER_THREAD)
            for fault, task, (_, written) in zip(faults, self.tasks, jobs, strict=True):
                if fault is None:
                    with suppress(FileNotFoundError):
                        written.chmod((self.folder / task.name).stat().st_mode)
                    written.replace(self.folder / task.name)
                yield fault


def _try_to_tag(model: Model, source: Path, target: Path, options: Options) -> str | None:
    try:
        tag_to_file(model, [source], target, options)
    except (DataError, UsageError, OSError) as error:
        message = message_of(error)
        return message if str(source) in message else f"{source}: {message}"
    return None


def _tag_on_worker(model_path: Path, options: Options, job: tuple[Path, Path]) -> str | None:
    with _loading:
        model = _model_at(model_path)
    return _try_to_tag(model, *job, options)


@lru_cache(maxsize=2)
def _model_at(path: Path) -> Model:
    """A worker loads it once. Each run has a path of its own."""
    if not path.exists():
        raise ClusterError(
            f"a worker cannot see {path.parent.parent}; "
            "the input and --out-dir must have the same paths on every machine"
        )
    return load_model(path)


def _sources(paths: Sequence[PathLike], folder: Path) -> dict[str, Path]:
    """The input for each output. What is below a folder keeps its place in it."""
    if not paths or "-" in paths:
        raise UsageError("--out-dir needs files to name its outputs after; for a pipe use -o")
    sources: dict[str, Path] = {}
    for path in map(Path, paths):
        path.stat()
        is_folder = path.is_dir()
        if not is_folder and not path.is_file():
            raise UsageError(f"--out-dir takes files and folders, and {path} is neither; use -o")
        files = list(_files_below(path, folder.resolve())) if is_folder else [path]
        if not files:
            raise DataError("the folder holds no files to tag", str(path))
        for file in files:
            name = file.relative_to(path).as_posix() if is_folder else file.name
            if not sources.setdefault(name, file).samefile(file):
                raise UsageError(
                    f"{sources[name]} and {file} would both be written to {folder / name}; "
                    "name a folder above both, whose layout is then kept"
                )
    return sources


def _files_below(top: Path, outputs: Path) -> Iterator[Path]:
    """Without hidden files, earlier outputs, and folders that are only linked."""
    for path in sorted(top.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink() and path.resolve() != outputs:
            yield from _files_below(path, outputs)


def _refuse_writing_to_inputs(sources: dict[str, Path], folder: Path) -> None:
    inputs = set(map(_identity, sources.values()))
    for target in (folder / name for name in sources):
        if target.exists() and _identity(target) in inputs:
            raise UsageError(f"{target} is also an input; choose another folder for --out-dir")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _stamp(source: Path, setting: object) -> str:
    status = source.stat()
    facts = setting, str(source.resolve()), status.st_size, status.st_mtime_ns
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]


def _read_journal(path: Path) -> dict[str, str | None]:
    stamps: dict[str, str | None] = {}
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError, TypeError):
            name, stamp = json.loads(line)
            stamps[name] = stamp
    return stamps


def _note(journal: TextIO, name: str, stamp: str | None) -> None:
    journal.write(json.dumps([name, stamp]) + "\n")
    journal.flush()

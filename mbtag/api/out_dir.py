"""Tag many files into a folder, here or on a cluster, and resume where an earlier run stopped.

An output is replaced only if the folder's journal shows that it is as it was written, and from
the same input. It is noted before it gets its name, so a run may be killed at any moment.
"""

import hashlib
import json
import os
import shutil
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from mbtag.api.arguments import as_list
from mbtag.api.binding import versions_of
from mbtag.api.tag import Options, tag_files, tag_to_file
from mbtag.base import container
from mbtag.base.dask import ClusterError, on_cluster, spread
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike, replacing
from mbtag.base.journal import Entry, digest_of, note, read_journal
from mbtag.base.messages import message_of
from mbtag.base.overwriting import refuse_overwriting
from mbtag.base.progress import notify, progress
from mbtag.base.version import __version__
from mbtag.corpus.output.sinks import COMPRESSIONS
from mbtag.corpus.reading import format_of
from mbtag.corpus.request import Request
from mbtag.models import Model, load_model

_FILES_PER_THREAD = 64  # so that one large file keeps no worker waiting
_SAME_PATHS = "the input and --out-dir must have the same paths on every machine"
_loading = threading.Lock()


def tag_into_folder(
    model: PathLike,
    paths: Sequence[PathLike],
    folder: PathLike,
    options: Options,
    *,
    force: bool = False,
    scheduler: str | None = None,
) -> None:
    """Tag what is left to do. A file that fails is reported, and the others are still done."""
    job = FolderJob(load_model(model), paths, folder, options, force)
    n_failed = 0
    for fault in progress(job.run(scheduler), "tagging", len(job.tasks)):
        if fault:
            notify(fault)
            n_failed += 1
    for path in job.edited:
        notify(f"kept {path}, which was edited; to tag it again, remove it or add --force")
    n_tagged = len(job.tasks) - n_failed
    summary = f"tagged {n_tagged:,} {'file' if n_tagged == 1 else 'files'} into {job.folder}"
    if job.n_finished:
        summary += f", skipped {job.n_finished:,} already finished"
    if n_failed:
        raise DataError(f"{summary}; {n_failed:,} failed, which a rerun will try again")
    notify(summary)


class FileJob(NamedTuple):
    source: Path
    name: str  # of its output, within the folder
    stamp: str
    replaces: str | None  # the digest of the old output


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
        if os.fspath(folder) in ("", "-") or (self.folder.exists() and not self.folder.is_dir()):
            raise UsageError(f"--out-dir takes a folder, found {os.fspath(folder)!r}")
        tag_files(model, [], options)  # reads nothing, and refuses options that do not fit
        digest = hashlib.sha256(container.to_bytes(model)).hexdigest()
        setting = digest, options, __version__, *versions_of(options.lexicons)
        setting += tuple(versions_of(as_list(options.reader.abbreviations or ())))
        sources = _renamed(_sources(paths, self.folder), options.request(model))
        _refuse_writing_to_inputs(sources, self.folder)
        journal = read_journal(self.folder)
        self.tasks: list[FileJob] = []
        self.edited: list[Path] = []  # outputs that are out of date, but hold someone's work
        for name, source in sources.items():
            target = self.folder / name
            refuse_overwriting(target, [])
            task = FileJob(source, name, _stamp(source, setting), digest_of(target))
            if force or task.replaces is None:
                self.tasks.append(task)
                continue
            entry = self._entry_of_old_output(task, journal.get(name, []))
            if entry.stamp == task.stamp:
                continue
            if entry.digest == task.replaces:
                self.tasks.append(task)
            else:
                self.edited.append(target)
        self.n_finished = len(sources) - len(self.tasks) - len(self.edited)

    def _entry_of_old_output(self, task: FileJob, entries: list[Entry]) -> Entry:
        target, fix = self.folder / task.name, "choose another folder, or add --force to replace it"
        if not entries:
            raise UsageError(f"{target} exists and is not in the folder's journal; {fix}")
        entry = next((entry for entry in entries if entry.digest == task.replaces), entries[0])
        if entry.source != self._way_to(task.source):
            earlier = (self.folder / entry.source).resolve()
            raise UsageError(f"{target} was made from {earlier}, not from {task.source}; {fix}")
        return entry

    def _way_to(self, source: Path) -> str:
        """From the folder, so that a project can be moved as a whole."""
        source, folder = source.resolve(), self.folder.resolve()
        return os.path.relpath(source, folder) if source.drive == folder.drive else str(source)

    def run(self, scheduler: str | None = None) -> Iterator[str | None]:
        """Do the tasks. For each comes None, or what was wrong with its file."""
        if not self.tasks:
            return
        with on_cluster(scheduler), self._scratch_folder() as scratch:
            jobs = [
                (task.source, scratch / f"{i}{Path(task.name).suffix}")
                for i, task in enumerate(self.tasks)
            ]
            if scheduler is None:
                faults: Iterator[str | None] = (
                    _try_to_tag(self.model, *job, self.options) for job in jobs
                )
            else:
                self.model.save(scratch / "model")
                work = partial(_tag_on_worker, scratch / "model", self.options)
                jobs = [(source.absolute(), written) for source, written in jobs]
                faults = spread(work, jobs, _FILES_PER_THREAD)
            for fault, task, (_, written) in zip(faults, self.tasks, jobs, strict=True):
                yield fault or self._put_in_place(task, written)

    @contextmanager
    def _scratch_folder(self) -> Iterator[Path]:
        """Outputs are written here first, so that a worker that dies leaves nothing behind."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(
            prefix=".mbtag-", dir=self.folder.absolute(), ignore_cleanup_errors=True
        ) as name:
            Path(name).chmod(self.folder.stat().st_mode)
            yield Path(name)

    def _put_in_place(self, task: FileJob, written: Path) -> str | None:
        target, digest = self.folder / task.name, digest_of(written)
        assert digest
        if digest_of(target) not in (None, task.replaces, digest):
            return f"{target} was changed during this run, so it is kept"
        source = self._way_to(task.source)
        note(self.folder, Entry(name=task.name, digest=digest, source=source, stamp=task.stamp))
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with written.open("rb") as tagged, replacing(target) as file:
                shutil.copyfileobj(tagged, file)
        except OSError as error:
            return message_of(error)
        finally:
            written.unlink()
        return None


def _try_to_tag(model: Model, source: Path, target: Path, options: Options) -> str | None:
    try:
        tag_to_file(model, [source], target, options)
    except (DataError, UsageError, OSError) as error:
        message = message_of(error)
        return message if str(source) in message else f"{source}: {message}"
    return None


def _tag_on_worker(model_path: Path, options: Options, job: tuple[Path, Path]) -> str | None:
    if not os.access(job[0], os.R_OK):
        return f"{job[0]}: a worker cannot see or read this file; {_SAME_PATHS}"
    with _loading:
        model = _model_at(model_path)
    return _try_to_tag(model, *job, options)


@lru_cache(maxsize=2)
def _model_at(path: Path) -> Model:
    """A worker loads it once. Each run has a path of its own."""
    if not path.exists():
        raise ClusterError(f"a worker cannot see {path.parent.parent}; {_SAME_PATHS}")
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


def _renamed(sources: dict[str, Path], request: Request) -> dict[str, Path]:
    """Raw text becomes CoNLL-U: `a.txt` gives `a.conllu`, or `a.txt.conllu` beside `a.md`."""
    n_alike = Counter(_parts_of(name)[0] for name in sources)
    renamed: dict[str, Path] = {}
    for name, source in sources.items():
        stem, ending, compression = _parts_of(name)
        if ending != ".conllu" and _is_raw(source, request):
            name = f"{stem}{ending if n_alike[stem] > 1 else ''}.conllu{compression}"
        if renamed.setdefault(name, source) != source:
            raise UsageError(f"{renamed[name]} and {source} would both give {name}; rename one")
    return renamed


def _parts_of(name: str) -> tuple[str, str, str]:
    """Such as `a`, `.txt` and `.gz`."""
    compression = Path(name).suffix if Path(name).suffix[1:] in COMPRESSIONS else ""
    plain = name.removesuffix(compression)
    return plain.removesuffix(Path(plain).suffix), Path(plain).suffix, compression


def _is_raw(source: Path, request: Request) -> bool:
    try:
        return (request.format or format_of(source, request)) == "raw"
    except (DataError, UsageError, OSError):
        return False  # tagging it will tell what is wrong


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
    facts = setting, status.st_size, status.st_mtime_ns
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]

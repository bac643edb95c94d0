"""Time whole processes, for the benchmarks in this folder: `from measure import measure, MBTAG`."""

import gzip
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
MBTAG = (sys.executable, "-m", "mbtag")

# A child's peak memory starts at its parent's, so a small process must do the measuring.
_STOPWATCH = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
times = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
os.write(int(sys.argv[1]), b"%f %f %d" % (*times, usage.ru_maxrss))
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # peak resident memory


def measure(
    command: Sequence[object],
    repeats: int = 3,
    stdin: Path | None = None,
    stdout: Path | None = None,
    cwd: Path | None = None,
) -> Cost:
    """The cost of the fastest of some runs. With two or more, a first compile does not count."""
    return min(_run(list(map(str, command)), stdin, stdout, cwd) for _ in range(repeats))


def _run(command: list[str], stdin: Path | None, stdout: Path | None, cwd: Path | None) -> Cost:
    reading, writing = os.pipe()
    null = Path(os.devnull)
    with (stdin or null).open("rb") as source, (stdout or null).open("wb") as target:
        result = subprocess.run(
            [sys.executable, "-S", "-c", _STOPWATCH, str(writing), *command],
            stdin=source,
            stdout=target,
            stderr=subprocess.PIPE,
            pass_fds=[writing],
            cwd=cwd,
            # An installed package has its bytecode cached.
            env={**os.environ, "PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": ""},
        )
    os.close(writing)
    with os.fdopen(reading) as report:
        figures = report.read().split()
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr.decode(errors='replace')[-2000:]}")
    seconds, cpu_seconds, peak = map(float, figures)
    return Cost(seconds, cpu_seconds, peak / (1 << (20 if sys.platform == "darwin" else 10)))


def output_of(*arguments: object, text: str | None = None) -> str:
    """What mbtag prints, untimed."""
    command = [*MBTAG, *map(str, arguments)]
    result = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", cwd=ROOT)
    return sys.exit(result.stderr) if result.returncode else result.stdout


def rows(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text(encoding="utf-8").split("\n") if line]


def unpacked(name: str, folder: Path) -> Path:
    """A plain copy in `folder` of a file in ../shared, such as `corpora/brown-train.txt.gz`."""
    source, target = SHARED / name, folder / Path(name).stem
    if not source.exists():
        sys.exit(f"this benchmark needs ../shared/{name}")
    with gzip.open(source) as packed, target.open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return target

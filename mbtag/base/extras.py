"""Optional libraries, and the command that installs them when they are missing."""

import os
import sys
from importlib.util import find_spec

from mbtag.base.errors import UsageError

# For each extra in pyproject.toml, the modules that it brings and their requirements.
EXTRAS = {
    "dask": {"distributed": "distributed>=2025.1"},
    "nltk": {"nltk": "nltk>=3.9.1"},
    "plot": {"matplotlib": "matplotlib>=3.9", "networkx": "networkx>=3"},
    "raw": {"icu4py": "icu4py>=1.2"},
    "sklearn": {"sklearn": "scikit-learn>=1.6"},
    "spacy": {"spacy": "spacy>=3.8"},
}


class MissingExtraError(UsageError, ImportError):
    """An optional library is not installed (exit status 2)."""


def require_extra(extra: str, purpose: str) -> None:
    """Stop unless the extra is installed. `purpose` is what needs it, such as "drawing"."""
    if not all(map(find_spec, EXTRAS[extra])):
        message = f"{purpose} needs the {extra} extra; install it with: {install_command(extra)}"
        raise MissingExtraError(message)


def install_command(extra: str) -> str:
    """It names the libraries and not `mbtag[extra]`, since mbtag is in no package index."""
    import shlex
    import subprocess

    if find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:  # uv makes environments without pip
        installer = ["uv", "pip", "install", "--python", sys.executable]
    requirements = list(EXTRAS[extra].values())
    if os.name == "nt":  # `list2cmdline` would leave ">" bare
        return " ".join([subprocess.list2cmdline(installer), *(f'"{r}"' for r in requirements)])
    return shlex.join(installer + requirements)

"""Optional libraries, and the command that installs them when they are missing."""

from importlib.util import find_spec

from mbtag.base.errors import UsageError

# For each extra in pyproject.toml, the modules that it brings and their requirements.
EXTRAS = {
    "dask": {"distributed": "distributed>=2025.1"},
    "encoder": {"torch": "torch>=2.13", "transformers": "transformers>=5.27"},
    "nltk": {"nltk": "nltk>=3.9.1"},
    "plot": {"matplotlib": "matplotlib>=3.9", "networkx": "networkx>=3"},
    "sklearn": {"sklearn": "scikit-learn>=1.6"},
    "spacy": {"spacy": "spacy>=3.8"},
}


class MissingExtraError(UsageError, ImportError):
    """An optional library is not installed (exit status 2)."""


def require_extra(extra: str, purpose: str) -> None:
    """Stop unless the extra is installed. `purpose` is what needs it, such as "drawing"."""
    if not all(map(find_spec, EXTRAS[extra])):
        # It names the libraries and not `mbtag[extra]`, since mbtag is in no package index.
        requirements = " ".join(f'"{requirement}"' for requirement in EXTRAS[extra].values())
        raise MissingExtraError(
            f"{purpose} needs the {extra} extra; install it with: pip install {requirements}"
        )

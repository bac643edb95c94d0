"""Fetch an encoder's files from the Hugging Face Hub, and tell its weights from others."""

import hashlib
import sys
from contextlib import nullcontext
from pathlib import Path

from mbtag.base.errors import DataError
from mbtag.base.progress import notify

# Settings, vocabularies and weights. None of these can hold code.
_WANTED = ["*.json", "vocab.txt", "merges.txt", "*.model", "model*.safetensors"]
_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model")


def folder_on_hub(name: str, revision: str | None = None) -> Path:
    """The repository's folder in the cache, downloaded if need be. By default the newest."""
    import huggingface_hub as hub

    try:
        cached = hub.try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(cached, str) and _is_complete(Path(cached).parent):
            return Path(cached).parent
        if hub.is_offline_mode():
            raise ConnectionError("HF_HUB_OFFLINE is set")
        notify(f"downloading the encoder {name} from Hugging Face to {hub.constants.HF_HUB_CACHE}")
        with nullcontext() if sys.stderr.isatty() else hub.utils.disable_progress_bars():
            folder = hub.snapshot_download(
                name, revision=revision, allow_patterns=_WANTED, ignore_patterns="*/*"
            )
    except Exception as error:  # the Hub's client passes on those of its HTTP library
        reason = str(error).strip().partition("\n")[0]
        raise DataError(
            f"the encoder {name} is neither a folder nor in the cache, and the download failed "
            f"({reason}); check the name and the connection, or use a copy in a folder"
        ) from None
    return Path(folder)


def checksum_of_weights(folder: Path) -> str:
    """The SHA-256 of the safetensors files, one after the other."""
    files = _weights_in(folder)
    if not files:
        raise DataError(
            "found no model.safetensors; weights in other formats can run code, so choose an "
            "encoder that has this file",
            str(folder),
        )
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _is_complete(folder: Path) -> bool:
    """An interrupted download leaves some of the files."""
    return bool(_weights_in(folder)) and any(any(folder.glob(name)) for name in _VOCABULARIES)


def _weights_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("model*.safetensors"))

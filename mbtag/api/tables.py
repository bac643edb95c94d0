"""Train, apply and score classifiers on tables."""

from pathlib import Path

from mbtag.base.errors import ModelError
from mbtag.base.files import PathLike
from mbtag.memory.table_model import TableModel
from mbtag.models import load_stored


def load_classifier(path: PathLike) -> TableModel:
    if Path(path).is_file():
        with Path(path).open("rb") as file:
            if file.read(9) == b"# Status:":
                message = "this tree is in TiMBL's own format; make it again with `mbtag timbl -I`"
                raise ModelError(message, str(path))
    stored = load_stored(path)
    if not isinstance(stored, TableModel):
        message = "this is a tagger, not a classifier for tables; apply it with `mbtag tag`"
        raise ModelError(message, str(path))
    return stored

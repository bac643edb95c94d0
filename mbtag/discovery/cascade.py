"""Run procedures by name, each with what earlier ones have found."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module

from mbtag.base.errors import UsageError
from mbtag.base.sentences import Labeller
from mbtag.discovery import PROCEDURES
from mbtag.discovery.text import RawText


def procedure_of(kind: str) -> Callable[..., Labeller]:
    if kind not in PROCEDURES:
        raise UsageError(f"unknown kind {kind!r}; the kinds are {', '.join(PROCEDURES)}")
    return import_module(f"mbtag.discovery.{kind}").discover


def takes(kind: str, option: str) -> bool:
    return option in inspect.signature(procedure_of(kind)).parameters


def built_on(kind: str, earlier: Iterable[Labeller]) -> dict[str, Labeller]:
    """A procedure asks for an earlier model by a parameter that is named for its kind."""
    return {model.kind: model for model in earlier if takes(kind, model.kind)}


def discover_all(text: RawText, *, seed: int = 0) -> Iterator[Labeller]:
    """A model of each kind. The word classes are marked in the text, since later ones read them."""
    earlier: list[Labeller] = []
    for kind in PROCEDURES:
        yield (found := procedure_of(kind)(text, seed=seed, **built_on(kind, earlier)))
        earlier.append(found)
        if kind == "pos":
            text = text.labelled(found)

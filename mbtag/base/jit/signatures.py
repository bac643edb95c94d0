"""A kernel's parameters, as its annotations give them."""

from typing import Any, NamedTuple

from mbtag.base.arrays import array_form


class Parameter(NamedTuple):
    """A number, an array (which has a `dtype`) or a named tuple (which has `fields`)."""

    name: str
    annotation: Any
    dtype: Any = None
    ndim: int = 0
    fields: tuple["Parameter", ...] = ()


def signature_of(function: Any) -> tuple[tuple[Parameter, ...], Any]:
    """The parameters of a kernel, and its result: `int`, `float` or `None`."""
    annotations = dict(function.__annotations__)
    returns = annotations.pop("return")
    return _parameters(annotations), returns


def _parameters(annotations: dict[str, Any]) -> tuple[Parameter, ...]:
    return tuple(_parameter(name, annotation) for name, annotation in annotations.items())


def _parameter(name: str, annotation: Any) -> Parameter:
    if form := array_form(annotation):
        return Parameter(name, None, dtype=form[0], ndim=form[1])
    if hasattr(annotation, "_fields"):
        return Parameter(name, annotation, fields=_parameters(annotation.__annotations__))
    if annotation not in (int, float, bool):
        raise TypeError(f"a kernel cannot take {name} as {annotation}")
    return Parameter(name, annotation)


def wrong_array(name: str, dtype: Any, ndim: int) -> TypeError:
    return TypeError(f"{name} must be a contiguous {ndim}-d array of {dtype}")

"""What `mbtag mbt` does."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from mbtag.base.errors import ModelError, UsageError
from mbtag.base.overwriting import is_timbl_case_base
from mbtag.compat.mbt.flags import (
    BaseOptions,
    Flags,
    count,
    is_silent,
    read_flags,
    read_options,
    read_settings,
)
from mbtag.compat.mbt.lists import CHECKSUMS, is_edited, with_lists
from mbtag.compat.mbt.output import TALLY_SHAPE, Printer, summary
from mbtag.compat.mbt.reader import MbtReader
from mbtag.corpus.output.sinks import open_output
from mbtag.models import Model, load_model
from mbtag.tagging.pattern.tagger import PatternTagger


def tag(arguments: list[str]) -> None:
    given = read_flags(arguments, "stTEeoBvOkulrLpPD")
    saved = read_settings(given["s"]) if "s" in given else {}
    if len(given.keys() & set("tTE")) > 1:
        raise UsageError("give only one of -t, -T and -E")
    overruled = set("tTE") if given.keys() & set("tTE") else set()
    # The model holds the lists too, so it does without their files unless a flag names them.
    overruled |= {key for key in "lL" if not Path(saved.get(key, "")).is_file()}
    flags = {key: value for key, value in saved.items() if key not in overruled} | given
    model = _load(flags)
    options = read_options(flags["O"]) if "O" in flags else None
    tagger = _adjusted(model, flags, options)
    extras = [field.name for field in model.features]
    if extras and "E" not in flags:
        raise UsageError("this tagger reads further columns, so name its input with -E")
    source = flags.get("E") or flags.get("T") or flags.get("t") or "-"
    is_tagged = bool(flags.keys() & set("TE"))
    n_fields = 2 + len(extras) if is_tagged else 1
    reader = MbtReader(flags.get("e", "<utt>"), tabbed="tabbed" in flags, n_fields=n_fields)
    normalizations = [base.normalization for base in options] if options else [None, None]
    printer = Printer(tagger, reader, "E" in flags, extras, flags.get("v", ""), normalizations)
    inputs = [source, *(flags[key] for key in "skulL" if key in flags)]
    total = np.zeros(TALLY_SHAPE, np.int64)
    with open_output(flags.get("o"), inputs) as file:
        for piece, tally in reader.map(printer.render, source, flags.get("encoding")):
            file.write(piece.data)
            file.flush()
            total += tally
    if not is_silent(flags):
        print(summary(total, is_tagged), file=sys.stderr)


def _load(flags: Flags) -> Model:
    paths = [flags[key] for key in "ku" if key in flags]
    if not paths:
        raise UsageError("name the settings file that `mbtag mbtg` wrote, with -s FILE")
    if is_timbl_case_base(paths[0]):
        message = "this case base is MBT's own; make the tagger again with `mbtag mbtg`"
        raise ModelError(message, paths[0])
    if paths[0] != paths[-1] and Path(paths[0]).read_bytes() != Path(paths[-1]).read_bytes():
        raise UsageError("one model holds both case bases, so -k and -u must name the same one")
    return load_model(paths[0])


def _adjusted(model: Model, flags: Flags, options: list[BaseOptions] | None) -> PatternTagger:
    """The tagger with what the flags and its text files say now."""
    tagger = model.labeller
    if not isinstance(tagger, PatternTagger):
        raise UsageError("this model has no MBT patterns; apply it with `mbtag tag`")
    for key, pattern in (("p", tagger.recipe.known), ("P", tagger.recipe.unknown)):
        if flags.get(key, pattern) != pattern:
            raise UsageError(f"the tagger was made with -{key} {pattern}, not {flags[key]}")
    beam = count(flags, "B", tagger.recipe.beam)
    if beam > 1 and any(base.normalization not in (None, (None, False)) for base in options or ()):
        raise UsageError("a beam is not supported with -G1 or -G2; use -G0")
    tagger = replace(tagger, recipe=replace(tagger.recipe, beam=beam))
    if options:
        tagger = tagger.with_learners(options[0].learner, options[1].learner)
    edited = [
        flags[key] if key in flags and is_edited(flags[key], model.training.get(name)) else None
        for key, name in CHECKSUMS.items()
    ]
    return with_lists(tagger, *edited)

"""Paradigms: the forms of one word, and the classes of words that take the same endings.

`pairs` gathers evidence on words with one stem, `grouping` joins them, `induction` runs both and
finds the classes, and `model` gives base forms.
"""

from mbtag.base.errors import UsageError
from mbtag.discovery.discoverer import Discoverer, Option
from mbtag.discovery.paradigms.model import Paradigms
from mbtag.discovery.text import RawText

THRESHOLD = 0.5


def discover(text: RawText, *, seed: int = 0, threshold: float = THRESHOLD) -> Paradigms:
    """Forms are grouped while the mean probability of their pairs reaches `threshold`."""
    from mbtag.discovery.paradigms.induction import induce

    if not 0 < threshold <= 1:
        raise UsageError(f"the threshold must be above 0 and at most 1, found {threshold}")
    return induce(text, seed, threshold)


LABELLER = Paradigms
DISCOVERER = Discoverer(
    discover=discover,
    help="""Group the forms of each word, and give their base form.

    \b
    mbtag discover paradigms text.txt -o paradigms.mbt
    mbtag inspect paradigms.mbt --word walked
    """,
    summary=lambda model: (
        f"{len(model.base_forms()):,} inflected forms and {model.class_endings.size} classes"
    ),
    options=(
        Option(
            name="threshold",
            type="number",
            help=f"How sure a paradigm must be, from 0 to 1. By default {THRESHOLD}.",
        ),
    ),
)

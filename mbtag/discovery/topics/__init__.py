"""Topics: clusters in the similarity graph of sentences or documents, named by their words."""

from typing import Literal

from mbtag.discovery.discoverer import Discoverer, Option
from mbtag.discovery.text import RawText
from mbtag.discovery.topics.model import Topics

MAX_NEIGHBOURS = 200
NEIGHBOURS = 15


def discover(
    text: RawText,
    *,
    seed: int = 0,
    nodes: Literal["sentences", "files"] = "sentences",
    neighbours: int = NEIGHBOURS,
) -> Topics:
    """With files as `nodes`, the text's column FILE says where each token comes from."""
    from mbtag.discovery.topics.induction import induce

    return induce(text, seed, nodes == "files", neighbours)


LABELLER = Topics
DISCOVERER = Discoverer(
    discover=discover,
    help="""Cluster sentences or documents into topics, named by their words.

    \b
    mbtag discover topics text.txt -o topics.mbt
    mbtag discover topics letters/*.txt --nodes files -o topics.mbt
    mbtag inspect topics.mbt
    """,
    summary=lambda model: "1 topic" if model.names.size == 1 else f"{model.names.size} topics",
    options=(
        Option(
            name="nodes",
            type="choice",
            help="What is clustered. By default sentences.",
            choices=("sentences", "files"),
        ),
        Option(
            name="neighbours",
            type="integer",
            help="Link each node to at most so many others. More give broader topics.",
            default=NEIGHBOURS,
            maximum=MAX_NEIGHBOURS,
        ),
    ),
)

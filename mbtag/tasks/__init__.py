"""Tasks: how labels are encoded, which recipe suits them, how they are decoded and scored.

A task is a subclass of `task.Task` and a row in `TASKS`. Tokenising fills no column, so it has no
row: it comes before all other tasks, and `tokenising/` has its training and its decoding.
"""

from typing import NamedTuple


class TaskEntry(NamedTuple):
    """Classes are named as `module:Class`, so that a command imports only those that it uses."""

    task: str
    columns: tuple[str, ...] = ()  # the CoNLL-U fields that it fills, if `--column` names them all
    format: str | None = None  # it takes every column of a corpus in this format
    labeller: str | None = None  # its own class in model files, whose `kind` is the task's name


# In the order of learning, so each task may read the columns of those above it.
TASKS = {
    "tags": TaskEntry("mbtag.tasks.tags:TagTask"),  # any other column, also one that marks spans
    "letters": TaskEntry("mbtag.tasks.letters:LetterTask", format="letters"),
    "lemmas": TaskEntry(
        "mbtag.tasks.lemmas:LemmaTask", columns=("lemma",), labeller="mbtag.tasks.lemmas:Lemmatiser"
    ),
    "dependencies": TaskEntry(
        "mbtag.tasks.dependencies.task:DependencyTask",
        columns=("head", "deprel"),
        labeller="mbtag.tasks.dependencies.labeller:TreeLabeller",
    ),
}

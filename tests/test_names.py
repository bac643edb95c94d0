"""Conventions of the source that no linter checks."""

import re
from collections import Counter
from pathlib import Path


def test_class_names_are_unique():
    sources = (Path(__file__).parent.parent / "mbtag").rglob("*.py")
    text = "\n".join(path.read_text("utf-8") for path in sources)
    counts = Counter(re.findall(r"^class (\w+)", text, re.MULTILINE))
    assert len(counts) > 100
    assert [name for name, count in counts.items() if count > 1] == []

"""The lines on accuracy and ties that TiMBL and MBT both print, and that scripts search for."""

import numpy as np

from mbtag.base.arrays import F64, I64, Flags

CASES, CORRECT, EXACT, TIES, CORRECT_TIES = range(5)  # the items of `count_answers`
N_COUNTS = 5


def count_answers(correct: Flags, distances: F64, ties: Flags, is_igtree: bool) -> I64:
    """Counts that can be summed over batches. An IGTree reports no exact matches and no ties."""
    counts = np.zeros(N_COUNTS, np.int64)
    counts[CASES], counts[CORRECT] = len(correct), np.count_nonzero(correct)
    if not is_igtree:
        counts[EXACT] = np.count_nonzero(distances < np.finfo(float).eps)
        counts[TIES] = np.count_nonzero(ties)
        counts[CORRECT_TIES] = np.count_nonzero(ties & correct)
    return counts


def accuracy_lines(counts: I64, as_mbt: bool = False) -> list[str]:
    """The two programs differ only in how they round, and in one verb."""
    n_cases, n_correct, n_exact, n_ties, n_resolved = counts.tolist()
    accuracy = format(n_correct / max(n_cases, 1), "g" if as_mbt else "f")
    lines = [f"overall accuracy:        {accuracy}  ({n_correct}/{n_cases})"]
    if n_exact:
        lines[0] += f", of which {n_exact} exact matches "
    if n_ties:
        percent = 100 * n_resolved / n_ties
        share = f"{float(f'{percent:.2g}'):g}" if as_mbt else f"{percent:.2f}"
        ties = "was 1 tie" if n_ties == 1 else f"were {n_ties} ties"
        verb = "was" if n_ties == 1 or (n_resolved == 1 and not as_mbt) else "were"
        lines.append(f"There {ties} of which {n_resolved} ({share}%) {verb} correctly resolved")
    return lines

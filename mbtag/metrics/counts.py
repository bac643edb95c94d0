"""Scores that follow from counts alone."""


def precision_recall(n_gold: int, n_predicted: int, n_correct: int) -> dict[str, float]:
    """`precision`, `recall` and `f1`. A share of nothing is 0, as in conlleval."""
    return {
        "precision": n_correct / max(n_predicted, 1),
        "recall": n_correct / max(n_gold, 1),
        "f1": 2 * n_correct / max(n_gold + n_predicted, 1),
    }

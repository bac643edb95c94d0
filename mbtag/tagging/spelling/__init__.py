"""Read words as the training corpus spells them. `respeller.py` has the steps."""

"""A frozen neural encoder describes each word, and small heads vote beside a forest.

`devices`, `network` and `head_training` import torch, so they are imported only where they run.
"""

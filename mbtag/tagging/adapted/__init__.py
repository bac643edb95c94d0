"""A labeller of a small corpus, joined with one of a base model whose corpus may be lost."""

"""Structure discovery: procedures that learn from raw text, with no knowledge of its language.

A procedure is a module or package here, named for its kind. It has `LABELLER`, the class of its
models, and `discover(text: RawText, *, seed, ...)`, which makes one. Its command is the module of
the same name in `cli/discover`.
"""

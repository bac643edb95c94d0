"""Study a corpus or a model: cross-validate, compare, tune, explain, audit and select."""

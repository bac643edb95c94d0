"""Supervised taggers: lexicon, recipes, training and decoding. Knows nothing of file formats."""

# A family of learners is a package here. `recipes.Recipe` calls these modules in it:
#   recipe        `from_settings` makes the family's `Recipe` of a parsed file
#   training      `train` makes a `protocol.SupervisedTagger`; `held_out` is optional
#   explanation   the functions of `explanation.Explanation`
#   variations    `variations` gives the changes that `tune` tries
FAMILIES = ("forest", "pattern")

# For each `kind` in a model file, the module here that has its class, and that class.
KINDS = {
    "forest": "forest.tagger:ForestTagger",
    "pattern": "pattern.tagger:PatternTagger",
    "consistent": "consistent:ConsistentTagger",
}

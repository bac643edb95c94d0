"""Supervised taggers: lexicon, recipes, training and decoding. Knows nothing of file formats."""

# A family of recipes is a package here. Its `recipe.from_settings` makes a `Recipe` of a parsed
# file, and its `training.train` makes a `Tagger` of that.
FAMILIES = ("forest", "pattern")

# For each `kind` in a model file, the module here that has its class, and that class.
KINDS = {
    "forest": "forest.tagger:ForestTagger",
    "pattern": "pattern.tagger:PatternTagger",
    "consistent": "consistent:ConsistentTagger",
}

"""Supervised taggers: lexicon, recipes, training and decoding. Knows nothing of file formats."""

# A family of learners is a package here. It has these modules:
#   recipe        `from_settings` makes the family's `Recipe` of a parsed file
#   training      `train` makes a `protocol.SupervisedTagger`; `held_out` is optional
#   tagger        has the class that model files store: `ForestTagger`, of the `kind` "forest"
#   explanation   the functions of `explanation.Explanation`
#   variations    `variations` gives the changes that `tune` tries
#   sentence      optional: `SentenceTagger` labels one sentence with little overhead
FAMILIES = ("forest", "pattern")

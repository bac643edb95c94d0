"""Supervised taggers: lexicon, recipes, training and decoding. Knows nothing of file formats."""

# For each `kind` in a model file, the module here that has its class, and that class.
KINDS = {
    "forest": "forest.tagger:ForestTagger",
    "pattern": "pattern.tagger:PatternTagger",
    "lemmas": "lemmas:Lemmatiser",
    "consistent": "consistent:ConsistentTagger",
}

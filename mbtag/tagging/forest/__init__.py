"""The default tagger: passes of short IGTrees that vote."""

"""Translate between MBT's flags, files and output lines and the pattern tagger."""

"""Formats in and out: text becomes interned ids and sentence offsets. Knows nothing of models.

Start at `reading.py`. A new format is a module in `formats/` that follows `protocol.py`.
"""

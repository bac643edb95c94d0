"""The memory-based tagger of Daelemans, Zavrel, Berck and Gillis (1996), with MBT's patterns."""

"""Files that list things other than sentences: counts, lexicons, clusters and edges."""

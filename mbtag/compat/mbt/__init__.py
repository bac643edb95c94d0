"""What `mbtag mbtg` and `mbtag mbt` do."""

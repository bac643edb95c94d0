"""What `mbtag timbl` does."""

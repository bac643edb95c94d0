"""Tables with a case on each line, for the classifier: CSV, TSV and the files of TiMBL."""

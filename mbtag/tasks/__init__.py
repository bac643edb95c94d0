"""Tasks: how labels are encoded, which recipe suits them, how they are decoded and scored."""

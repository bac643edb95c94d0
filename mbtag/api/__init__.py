"""What the commands do, as plain functions that take paths and return models and reports."""

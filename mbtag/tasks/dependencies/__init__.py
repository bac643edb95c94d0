"""Dependency trees in the columns HEAD and DEPREL. `parsing/` builds them."""

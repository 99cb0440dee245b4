"""The verbs, with one formula in each file."""

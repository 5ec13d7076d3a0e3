"""The classic recipe: the two-stage AAM of the papers."""

"""The fast recipe: cascaded regression on orientation histograms."""

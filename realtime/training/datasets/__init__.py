"""Training samples, and readers of annotated data sets."""

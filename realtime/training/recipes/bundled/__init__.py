"""The recipe of the bundled models, which reads free data only."""

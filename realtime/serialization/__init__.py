"""The `.npz` model format."""

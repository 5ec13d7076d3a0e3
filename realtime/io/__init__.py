"""File and image input and output."""

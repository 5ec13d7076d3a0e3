"""Command execution: the tracking loop, the window and the console."""

"""Frame sources: cameras, network streams and video files."""

"""The driver policy: from faces and timestamps to attention states."""

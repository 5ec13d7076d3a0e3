"""The window, its playback controls and the alarm sound."""

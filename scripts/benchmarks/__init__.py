"""Speed and accuracy against MediaPipe and dlib. Run it with scripts/benchmark."""

"""The experiments of the two papers. scripts/repeat_papers.py runs them."""

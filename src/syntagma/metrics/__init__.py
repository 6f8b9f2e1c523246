"""Scores of predictions against gold data."""

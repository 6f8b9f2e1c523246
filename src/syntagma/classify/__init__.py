"""Classifiers of texts and of rows of numbers, the regressor, and ways to choose among them."""

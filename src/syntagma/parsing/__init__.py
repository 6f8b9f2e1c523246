"""Transition-based dependency parsing: arc-standard moves, two scorers of them, and tests of trees."""

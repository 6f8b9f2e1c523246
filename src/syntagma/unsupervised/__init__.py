"""Learning without labels: clusters, projections, and a recommender."""

"""Scores, and the baselines that they must beat."""

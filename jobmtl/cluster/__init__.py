"""Training and search on Ray."""

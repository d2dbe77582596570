"""Models that are fitted to the training rows without gradients."""

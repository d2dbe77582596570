"""From a trained network to predictions."""

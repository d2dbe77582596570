"""Rules on what an output may claim, and on its form. `inference/` filters candidates by them."""

"""Rules on what an output may claim, and on its form. `inference/filter.py` applies them."""

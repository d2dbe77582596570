"""The one pipeline behind `train` and `tune`: prepare, fit, save. No Ray."""

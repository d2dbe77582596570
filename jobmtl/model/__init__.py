"""The network: one shared encoder and a head for each task."""

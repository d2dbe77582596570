"""A run from start to finish: its folder, resuming, trials, the ablation, promotion."""

"""Fast paths for CPUs. Each is tested against plain torch, in values and gradients."""

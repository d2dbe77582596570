"""Training one model, with no Ray: prepare the data, run the loop, calibrate."""

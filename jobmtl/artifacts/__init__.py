"""What outlives a run: the model folder and the model store."""

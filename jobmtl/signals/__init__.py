"""What is fitted to the training rows without gradients."""

"""Learn a short Python program that is exactly the model."""

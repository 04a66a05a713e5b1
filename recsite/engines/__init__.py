"""Training, storage and publication of the three engines' model versions."""

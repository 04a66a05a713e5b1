"""The engine that predicts a film's genres from its description."""

"""Multi-label genre classification on plain arrays, without Django."""

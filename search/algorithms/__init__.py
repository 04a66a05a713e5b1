"""The search methods, on plain arrays and without Django."""

"""User-based and item-based nearest-neighbor methods. Each prediction has a score breakdown."""

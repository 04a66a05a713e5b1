"""Recommendation methods: NumPy in, NumPy out, no Django."""

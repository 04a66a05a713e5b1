"""A member's viewings and reviews."""

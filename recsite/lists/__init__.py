"""A member's custom lists of films."""

"""Pages that combine several engines."""

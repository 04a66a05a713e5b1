"""Imported ratings: parsed into a buffer, spooled to disk, written in batches, then published or removed."""

"""Database, file, lock, progress and error helpers that every app may use."""

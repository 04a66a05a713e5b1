"""Backups: one ZIP of every table and the site's key and settings, portable between SQLite and PostgreSQL."""

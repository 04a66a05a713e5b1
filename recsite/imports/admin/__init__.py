"""Importing these modules registers their `ModelAdmin` classes."""

from recsite.imports.admin import datasets, duplicates, imports

__all__ = ["datasets", "duplicates", "imports"]

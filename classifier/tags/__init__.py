"""The tags of every film: given, imported as keywords, or predicted."""

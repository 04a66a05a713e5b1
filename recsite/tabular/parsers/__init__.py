"""One parser for each file type. Each yields numbered rows of text cells."""

"""One module per file format. Its `detect_format` returns a `FileSpec`, or None for a file in another format."""

"""Words, stems and sentence vectors, shared by the three engines."""

DEFAULT_TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"

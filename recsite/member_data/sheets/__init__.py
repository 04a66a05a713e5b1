"""Custom spreadsheets, whose column mapping is inferred, shown in the preview and can be changed there."""

"""Import and export of a member's ratings and lists, with preview, undo and member-added films."""

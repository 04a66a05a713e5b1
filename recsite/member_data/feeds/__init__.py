"""Following a member's public Letterboxd feed."""

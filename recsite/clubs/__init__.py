"""Clubs: their members, organizers and invitation links."""

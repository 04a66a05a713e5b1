"""Film nights: a club's shortlist, its vote and its screenings."""

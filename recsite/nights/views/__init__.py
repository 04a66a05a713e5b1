"""The pages of a film night, in the order of its stages: shortlist, plan, vote and screening."""

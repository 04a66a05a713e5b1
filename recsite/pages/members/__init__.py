"""What signed-in members see of named members. Every read checks the privacy level, and nothing is cached."""

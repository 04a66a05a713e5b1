"""The background job queue, its runner and the run log."""

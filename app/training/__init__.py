"""A training as a job: queued, run in another process, and saved."""

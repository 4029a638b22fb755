"""What the service says of itself: logs, counters and drift."""

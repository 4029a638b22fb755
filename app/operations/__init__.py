"""Running unattended: the server, its guard, logs and counters."""

"""The doors: HTTP routes, pages and the command line."""

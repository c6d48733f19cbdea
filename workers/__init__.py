"""The jobs, and the runner that takes them from the work table."""

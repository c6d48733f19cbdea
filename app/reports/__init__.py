"""Read-only views of what the labels say."""

"""The tables, a module for each concept."""

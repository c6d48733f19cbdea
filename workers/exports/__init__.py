"""Writes each winning label to where the team already looks."""

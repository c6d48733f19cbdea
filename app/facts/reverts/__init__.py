"""Reverts: those that the proof finds, those that admins name, and the decisions on both."""

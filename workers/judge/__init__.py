"""Inferred outcomes: a model judges the ended runs that nothing better has labeled."""

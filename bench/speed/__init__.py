"""Measures Upheld against its peers, and against itself at ten times the size."""

"""The Upheld server: facts become labels, and labels become reports."""

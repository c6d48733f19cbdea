"""The one writer of labels, of their change feed and of their tallies."""

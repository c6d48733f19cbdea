"""A module for each source of labels, which folds its facts into one candidate."""

"""Finds and proves reverts with git alone, for the service and for `upheld scan`."""

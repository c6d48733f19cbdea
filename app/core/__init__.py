"""The rules, as pure functions over frozen values: no clock, storage or network."""

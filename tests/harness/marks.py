"""Marks for tests that use the harness."""

import pytest

sqlite_only = pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
"""For a story in which the database plays no part of its own."""

postgresql_only = pytest.mark.parametrize("backend", ["postgresql"], indirect=True)

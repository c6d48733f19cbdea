"""Keeps a developer's own settings away from the service under test."""

import os
from contextlib import contextmanager
from unittest import mock

from app.settings import Settings, load_settings

_SETTINGS = {field.alias + suffix for field in Settings.model_fields.values() for suffix in ("", "_FILE")}


def whole_environment(settings):
    """This process's environment, with these as Upheld's only settings. None unsets one."""
    inherited = {name: value for name, value in os.environ.items() if name not in _SETTINGS}
    return inherited | {name: str(value) for name, value in settings.items() if value is not None}


@contextmanager
def in_effect(settings):
    with mock.patch.dict(os.environ, whole_environment(settings), clear=True):
        yield


def loaded(settings):
    with in_effect(settings):
        return load_settings()

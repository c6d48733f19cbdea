"""The bound on a body's values counts its structure, and never its text."""

import json

import pytest

from app.core.errors import TooLarge
from app.core.json_size import require_few_values


@pytest.mark.parametrize("text", [",[{", '",', '\\",', ",\\", "é,"])
def test_marks_in_text_count_for_nothing_however_they_are_escaped(text):
    body = json.dumps([text * 300_000, {"a": text}, *[text] * 97], ensure_ascii=False).encode()

    require_few_values(body, 100)
    with pytest.raises(TooLarge, match="over 99 JSON values"):
        require_few_values(body, 99)

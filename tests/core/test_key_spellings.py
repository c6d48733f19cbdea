"""A key, once read, must read back as itself: pages and the API hand it out to be used again."""

import pytest

from app.core.errors import Invalid
from app.core.keys import MalformedKey, read_key


@pytest.mark.parametrize(
    ("key_type", "typed", "value"),
    [
        ("github_branch", "https://github.com/acme/shop/tree/fix%2FCart", "acme/shop:fix/cart"),
        ("github_branch", "https://github.com/acme/shop/tree/refs/heads/fix", "acme/shop:fix"),
        ("github_branch", "acme/shop:refs/heads/refs/heads/fix", "acme/shop:fix"),
        ("github_pr", "acme/shop.git.git#12", "acme/shop#12"),
    ],
)
def test_a_key_reads_back_as_itself(key_type, typed, value):
    assert read_key(key_type, typed).value == read_key(key_type, value).value == value


def test_an_escaped_space_is_no_more_a_branch_than_a_plain_one():
    with pytest.raises(MalformedKey, match="is not a branch"):
        read_key("github_branch", "https://github.com/acme/shop/tree/fix%20cart")


def test_the_limit_holds_for_a_key_as_it_is_stored():
    with pytest.raises(Invalid, match="at most 1,024"):
        read_key("github_branch", "acme/shop:" + "İ" * 600)

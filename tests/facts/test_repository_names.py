"""The picker and `upheld connect` take a repository however it is typed or pasted."""

import pytest

from app.facts.github.picking import bare_name


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (" Acme/Shop.web/ ", "acme/shop.web"),
        ("https://github.com/Acme/Shop.git", "acme/shop"),
        ("www.github.com/acme/shop", "acme/shop"),
        ("git.example.com/acme/shop.git/", "acme/shop"),
        ("org-12@github.com:acme/shop.git", "acme/shop"),
        ("ssh://git@git.example.com:2222/acme/shop", "acme/shop"),
        ("https://api.github.com/repos/acme/shop", "acme/shop"),
        ("https://github.com/acme/", "acme"),
        ("github.com/acme", "acme"),
        ("web shop", "web shop"),
    ],
)
def test_a_repositorys_name_is_read_out_of_any_address(typed, name):
    assert bare_name(typed) == name

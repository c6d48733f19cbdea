import base64

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from app.core.errors import Invalid, Unavailable
from app.github.client import GitHub
from app.github.credentials import Credentials, clean_pem
from app.github.manifest import manifest_for, registration_url
from app.github.shapes import RepositoryJson


def pem_of(key, form=serialization.PrivateFormat.TraditionalOpenSSL, lock=None):
    return key.private_bytes(serialization.Encoding.PEM, form, lock or serialization.NoEncryption()).decode()


KEY = rsa.generate_private_key(65537, 2048)
PEM = pem_of(KEY)
PKCS8 = serialization.PrivateFormat.PKCS8
MANGLED = {
    "clean": PEM,
    "CRLF": PEM.replace("\n", "\r\n"),
    "escaped": PEM.replace("\n", "\\n"),
    "escaped twice": PEM.replace("\n", "\\\\r\\\\n"),
    "quoted": f'"{PEM}"',
    "one line": "  " + PEM.replace("\n", " "),
    "base64": base64.encodebytes(PEM.encode()).decode(),
    "PKCS 8": pem_of(KEY, PKCS8),
}
NOT_KEYS = {
    "empty": "",
    "a path": "/etc/upheld/key.pem",
    "cut": PEM[:900],
    "a line lost": PEM.replace(PEM.splitlines()[3], ""),
    "encrypted": pem_of(KEY, lock=serialization.BestAvailableEncryption(b"word")),
    "not RSA": pem_of(ec.generate_private_key(ec.SECP256R1()), PKCS8),
}


@pytest.mark.parametrize("how", MANGLED)
def test_a_mangled_key_is_mended(how):
    assert clean_pem(MANGLED[how]) == PEM


@pytest.mark.parametrize("how", NOT_KEYS)
def test_what_is_no_key_is_refused_with_the_mend(how):
    with pytest.raises(Invalid, match=r"whole \.pem file"):
        clean_pem(NOT_KEYS[how])


def test_secrets_stay_out_of_repr():
    assert "hush" not in repr(Credentials(1, "hush", "hush", "Iv1.id", "hush"))


def test_the_manifest_points_at_the_public_url_and_only_reads():
    manifest = manifest_for("https://upheld.acme.dev/")

    assert manifest["hook_attributes"]["url"] == "https://upheld.acme.dev/webhooks/github"
    assert manifest["callback_urls"] == ["https://upheld.acme.dev/github/callback"]
    assert set(manifest["default_permissions"].values()) == {"read"}


@pytest.mark.parametrize(
    "url", ["http://localhost:8000", "http://127.0.0.1", "http://[::1]:80", "http://10.0.0.7"]
)
def test_a_local_address_gets_no_hook(url):
    assert not {"hook_attributes", "default_events"} & manifest_for(url).keys()


def test_an_organization_registers_under_its_own_settings():
    url = registration_url("https://github.com", "s", "acme")
    assert url == "https://github.com/organizations/acme/settings/apps/new?state=s"


def git_url(api_url, web_url, clone_url):
    github = GitHub(Credentials(1, PEM), api_url, web_url)
    return github.git_url(RepositoryJson(id=1, full_name="acme/shop", clone_url=clone_url))


@pytest.mark.parametrize(
    ("clone_url", "used"),
    [
        ("https://git.example/scm/acme/shop.git", "https://git.example/scm/acme/shop.git"),
        (None, "https://git.example/acme/shop.git"),
        ("https://elsewhere.example/acme/shop.git", "https://git.example/acme/shop.git"),
        ("http://git.example/scm/acme/shop.git", "https://git.example/acme/shop.git"),
    ],
)
def test_git_fetches_only_from_a_host_that_the_operator_set(clone_url, used):
    assert git_url("https://git.example/api/v3", "https://git.example", clone_url) == used


def test_another_githubs_token_never_goes_to_github_com():
    with pytest.raises(Unavailable, match="Set UPHELD_GITHUB_URL"):
        git_url("https://git.example/api/v3", "https://github.com", "https://github.com/acme/shop.git")

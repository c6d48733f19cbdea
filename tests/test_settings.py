import pytest

from app.core.errors import Invalid
from app.logs import redacted
from app.settings import load_settings
from app.workspaces.github_app import github_urls


@pytest.fixture
def given(monkeypatch):
    def load(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        return load_settings()

    return load


def test_settings_are_read_as_people_save_them(given, tmp_path):
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbfsecret\r\n")

    settings = given(
        DATABASE_URL=" postgres://db/upheld ",
        UPHELD_SECRET_KEY_FILE=tmp_path / "key",
        UPHELD_PUBLIC_URL="HTTPS://Upheld.Example.com/",
        REDIS_URL="",
    )

    assert (settings.database_url, settings.redis_url) == ("postgresql+psycopg://db/upheld", None)
    assert settings.secret_key.get_secret_value() == "secret"
    assert settings.public_url == "https://upheld.example.com"


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"DATABASE_URL": "postgresql://db/upheld"}, "UPHELD_SECRET_KEY is required"),
        ({"DATABASE_URL": "mysql://root:hunter2@db/upheld"}, "DATABASE_URL must look like"),
        ({"UPHELD_SYNC_SECONDS": "5m"}, "UPHELD_SYNC_SECONDS"),
        ({"UPHELD_GITHUB_APP_ID": "1"}, "UPHELD_GITHUB_PRIVATE_KEY"),
        ({"UPHELD_JUDGE_KEY_FILE": "/no/such/file"}, "UPHELD_JUDGE_KEY_FILE"),
        ({"DATABASE_URL_FILE": "/dev/null"}, "DATABASE_URL_FILE names an empty file"),
        ({"UPHELD_JUDGE_KEY": "hunter2", "UPHELD_JUDGE_KEY_FILE": "key"}, "both set"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(given, variables, named):
    with pytest.raises(Invalid, match=named) as refusal:
        given(**variables)

    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("web", "api"),
    [
        ("https://github.com", "https://api.github.com"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com"),
        ("https://git.example.com", "https://git.example.com/api/v3"),
    ],
)
def test_either_of_githubs_addresses_gives_the_other(given, web, api):
    assert github_urls(given(UPHELD_GITHUB_URL=web)) == (web, api)
    assert github_urls(given(UPHELD_GITHUB_URL="", UPHELD_GITHUB_API_URL=api)) == (web, api)


def test_logs_keep_no_secret():
    line = f"ghs_12_eyJ.a-b_c postgresql://me:hunter2@db Bearer {'x' * 40} upheld_{'0' * 48} high_water"

    assert redacted(line) == "[secret] postgresql://[secret]@db Bearer [secret] [secret] high_water"

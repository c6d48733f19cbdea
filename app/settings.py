"""The settings. This module alone reads the environment."""

import os
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import AfterValidator, Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from app.core.errors import Invalid

GITHUB_COM = "https://github.com"


def _http_url(text: str) -> str:
    parts = urlsplit(text if "://" in text else f"https://{text}")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.port == 0:
        raise ValueError("must be a URL such as https://upheld.example.com")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


HttpUrl = Annotated[str, AfterValidator(_http_url)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(populate_by_name=True, frozen=True, hide_input_in_errors=True)

    database_url: str | None = Field(default=None, alias="DATABASE_URL", repr=False)
    redis_url: str | None = Field(default=None, alias="REDIS_URL", repr=False)
    port: int = Field(default=8000, alias="PORT", ge=1, le=65535)
    data_dir: Path = Field(default_factory=lambda: user_data_path("upheld"), alias="UPHELD_DATA_DIR")
    secret_key: SecretStr | None = Field(default=None, alias="UPHELD_SECRET_KEY")
    old_secret_key: SecretStr | None = Field(default=None, alias="UPHELD_OLD_SECRET_KEY")
    public_url: HttpUrl | None = Field(default=None, alias="UPHELD_PUBLIC_URL")
    github_url: HttpUrl | None = Field(default=None, alias="UPHELD_GITHUB_URL")
    github_api_url: HttpUrl | None = Field(default=None, alias="UPHELD_GITHUB_API_URL")
    github_app_id: str | None = Field(default=None, alias="UPHELD_GITHUB_APP_ID")
    github_private_key: SecretStr | None = Field(default=None, alias="UPHELD_GITHUB_PRIVATE_KEY")
    github_webhook_secret: SecretStr | None = Field(default=None, alias="UPHELD_GITHUB_WEBHOOK_SECRET")
    github_client_id: str | None = Field(default=None, alias="UPHELD_GITHUB_CLIENT_ID")
    github_client_secret: SecretStr | None = Field(default=None, alias="UPHELD_GITHUB_CLIENT_SECRET")
    sync_seconds: float = Field(default=300, alias="UPHELD_SYNC_SECONDS", gt=0, le=86_400)
    judge_url: HttpUrl | None = Field(default=None, alias="UPHELD_JUDGE_URL")
    judge_model: str | None = Field(default=None, alias="UPHELD_JUDGE_MODEL")
    judge_key: SecretStr | None = Field(default=None, alias="UPHELD_JUDGE_KEY")

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, _Environment(settings_cls)

    @field_validator("database_url")
    @classmethod
    def _one_driver(cls, url: str | None) -> str | None:
        scheme, _, rest = (url or "").partition("://")
        if url is None or (scheme == "sqlite" and rest.startswith("/") and rest not in ("/", "/:memory:")):
            return url
        if scheme.lower().partition("+")[0] in ("postgres", "postgresql"):
            return f"postgresql+psycopg://{rest}"
        raise ValueError("must look like postgresql://user:password@host/database or sqlite:///file.db")

    @field_validator("redis_url")
    @classmethod
    def _redis_scheme(cls, url: str | None) -> str | None:
        if url and not url.startswith(("redis://", "rediss://", "unix://")):
            raise ValueError("must look like redis://host:6379/0")
        try:
            _ = urlsplit(url or "").port
        except ValueError:
            raise ValueError("has a port that is no number; percent-encode / ? # in its password") from None
        return url

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.on_postgresql and not self.secret_key:
            raise ValueError(
                "UPHELD_SECRET_KEY is required with PostgreSQL. Make one with `openssl rand -hex 32`, "
                "and give the same one to every process"
            )
        if bool(self.github_app_id) != bool(self.github_private_key):
            raise ValueError("UPHELD_GITHUB_APP_ID and UPHELD_GITHUB_PRIVATE_KEY go together. Set both")
        if bool(self.judge_url) != bool(self.judge_model):
            raise ValueError("UPHELD_JUDGE_URL and UPHELD_JUDGE_MODEL go together. Set both")
        return self

    @property
    def on_postgresql(self) -> bool:
        return (self.database_url or "").startswith("postgresql")


class _Environment(PydanticBaseSettingsSource):
    """Each setting from `NAME`, or from the file that `NAME_FILE` names. Blank means not set."""

    def get_field_value(self, field: FieldInfo, field_name: str) -> tuple[Any, str, bool]:
        name = field.alias or field_name
        value, path = (os.environ.get(variable, "").strip() for variable in (name, f"{name}_FILE"))
        if value and path:
            raise Invalid(f"{name} and {name}_FILE are both set. Unset one of them.")
        try:
            value = Path(path).expanduser().read_text("utf-8-sig").strip() if path else value
        except (OSError, UnicodeDecodeError) as error:
            raise Invalid(f"{name}_FILE must name a readable text file: {error}") from None
        if path and not value:
            raise Invalid(f"{name}_FILE names an empty file. Put the value in it, or unset {name}_FILE.")
        return value, name, False

    def __call__(self) -> dict[str, Any]:
        found = (self.get_field_value(field, name) for name, field in self.settings_cls.model_fields.items())
        return {name: value for value, name, _ in found if value}


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = (
            " ".join(
                [*map(str, found["loc"]), found["msg"].removeprefix("Value error, ").removeprefix("Input ")]
            )
            for found in error.errors()
        )
        raise Invalid(f"{'. '.join(problems)}.") from None

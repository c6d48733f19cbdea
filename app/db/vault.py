"""The secret key, and encryption of what is stored under it."""

import base64
import hmac
import secrets
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from filelock import FileLock

from app.core.errors import Unavailable
from app.settings import Settings


class Vault:
    def __init__(self, settings: Settings) -> None:
        given = settings.secret_key
        self._secret = given.get_secret_value() if given else _kept_secret(settings.data_dir)
        old = [settings.old_secret_key.get_secret_value()] if settings.old_secret_key else []
        self._fernet = MultiFernet(Fernet(_derive(secret, "storage")) for secret in [self._secret, *old])

    def key_for(self, purpose: str) -> str:
        return _derive(self._secret, purpose)

    def encrypt(self, text: str) -> str:
        return self._fernet.encrypt(text.encode()).decode()

    def decrypt(self, token: str) -> str:
        try:
            return self._fernet.decrypt(token).decode()
        except InvalidToken:
            raise Unavailable(
                "A stored secret was encrypted under another secret key. Set UPHELD_SECRET_KEY to that key, "
                "or give it as UPHELD_OLD_SECRET_KEY."
            ) from None


def _derive(secret: str, purpose: str) -> str:
    return base64.urlsafe_b64encode(hmac.digest(secret.encode(), purpose.encode(), "sha256")).decode()


def _kept_secret(data_dir: Path) -> str:
    file = data_dir / "secret_key"
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(data_dir / "secret_key.lock"):
        if not (file.exists() and file.stat().st_size):
            file.touch(mode=0o600)
            file.write_text(f"{secrets.token_hex(32)}\n")
        return file.read_text().strip()

"""The bot's settings, from the environment."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from bot.errors import InputError
from bot.github.client import DEFAULT_API_URL
from bot.storage.disk import read_text

_REQUIRED = ("PARETOBOT_WEBHOOK_SECRET", "PARETOBOT_APP_ID", "PARETOBOT_PRIVATE_KEY")


class Settings(Struct):
    app_id: int
    private_key: str
    secret: bytes
    database_url: str
    api_url: str

    def __repr__(self) -> str:
        """Leaves out the secrets, in case the settings reach a log."""
        return f"Settings(app_id={self.app_id})"


def _private_key(value: str) -> str:
    """The value is the PEM itself, in which a line break may be written as a backslash and an n, or a path to it."""
    if "-----BEGIN" not in value:
        try:
            value = read_text(Path(value))
        except InputError:  # That message would quote the value, which may be a mangled key.
            raise InputError(
                "PARETOBOT_PRIVATE_KEY is neither a PEM nor the path of a readable file. "
                "Generate a private key in the GitHub App's settings, and give that file's path or its text."
            ) from None
    return value.replace("\\n", "\n")


def read_settings(env: Mapping[str, str]) -> Settings:
    missing = [name for name in _REQUIRED if not env.get(name, "").strip()]
    if missing:
        raise InputError(
            f"The environment lacks {', '.join(missing)}. Copy the values from the GitHub App's settings (docs/bot.md)."
        )
    app_id = env["PARETOBOT_APP_ID"].strip()
    if not app_id.isdecimal():
        raise InputError("PARETOBOT_APP_ID is not a number. Use the App ID, not the client ID.")
    return Settings(
        app_id=int(app_id),
        private_key=_private_key(env["PARETOBOT_PRIVATE_KEY"]),
        secret=env["PARETOBOT_WEBHOOK_SECRET"].encode(),
        database_url=env.get("PARETOBOT_DATABASE_URL") or "sqlite:///paretobot.sqlite",
        api_url=env.get("GITHUB_API_URL") or DEFAULT_API_URL,
    )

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
        return f"Settings(app_id={self.app_id})"


def read_settings(env: Mapping[str, str]) -> Settings:
    if missing := [name for name in _REQUIRED if not env.get(name, "").strip()]:
        raise InputError(f"{', '.join(missing)}: not set. Copy the values from the App's settings (docs/bot.md).")
    secret, app_id, key = (env[name] for name in _REQUIRED)
    if not app_id.strip().isdecimal():
        raise InputError("PARETOBOT_APP_ID is not a number. Use the App ID, not the client ID.")
    if "-----BEGIN" not in key:
        try:
            key = read_text(Path(key))
        except InputError:  # That message would quote the value, which may be a mangled key.
            raise InputError("PARETOBOT_PRIVATE_KEY is neither a PEM nor the path of a readable file.") from None
    return Settings(
        app_id=int(app_id),
        private_key=key.replace("\\n", "\n"),
        secret=secret.encode(),
        database_url=env.get("PARETOBOT_DATABASE_URL") or "sqlite:///paretobot.sqlite",
        api_url=env.get("GITHUB_API_URL") or DEFAULT_API_URL,
    )

"""The rules of `paretobot.toml` that a benchmark was made under, and whether they are still today's."""

from hashlib import sha256
from pathlib import Path
from typing import Final

import msgspec

from bot.errors import InputError
from bot.formats.config import CONFIG_FILE, Config, RepoRules
from bot.formats.options import SnapshotOptions, find_path
from bot.formats.result import Result
from bot.storage.config import read_rules

# These settings shape neither a task nor a truth.
_NOT_RULES: Final = ("scope", "gate", "automate", "replay", "answers", "prices", "fail-on", "template")


def _departures(table: dict[str, object], defaults: dict[str, object]) -> dict[str, object]:
    """Keep what differs from the defaults, so that a release which adds a setting changes no checksum."""
    kept: dict[str, object] = {}
    for key, value in table.items():
        default = defaults.get(key)
        if value == default:
            continue
        if isinstance(value, dict) and isinstance(default, dict):
            kept[key] = _departures(value, default)
        elif isinstance(value, list):
            kept[key] = sorted(set(value))
        else:
            kept[key] = value
    return kept


def rules_checksum(config: Config) -> str:
    """SHA-256 of the settings that shape a benchmark. The file's layout and the order of its lists play no part."""
    defaults = msgspec.to_builtins(Config(), str_keys=True)
    defaults["repos"] = dict.fromkeys(config.repos, msgspec.to_builtins(RepoRules(), str_keys=True))
    settings = _departures(msgspec.to_builtins(config, str_keys=True), defaults)
    rules = {key: value for key, value in settings.items() if key not in _NOT_RULES}
    return sha256(msgspec.json.encode(rules, order="sorted")).hexdigest()


def note_unused_tables(config: Config, repos: list[str]) -> list[str]:
    """Return a note for each repository that has settings of its own and is not among these."""
    unused = sorted(config.repos.keys() - {repo.lower() for repo in repos})
    return [
        f"{CONFIG_FILE} has settings for {repo!r}, which is not in this benchmark, so they play no part."
        for repo in unused
    ]


def _are_rules_at_hand(options: SnapshotOptions, folder: Path) -> bool:
    """Without a file, the rules are the defaults only for a benchmark that lies directly in the working directory."""
    if options.config:
        return find_path(options.config, folder).is_file()
    return Path(CONFIG_FILE).is_file() or folder.resolve().parent == Path.cwd()


def notices_on_rules(benchmark: Path, result: Result) -> list[str]:
    """Return a warning if today's rules are not those that the result's benchmark was made under."""
    options = result.options
    folder = benchmark if benchmark.is_dir() else benchmark.parent
    if options is None or result.rules_checksum is None or not _are_rules_at_hand(options, folder):
        return []
    try:
        rules = read_rules(options, folder)
    except InputError as error:  # The score does not depend on the file, so it is still given.
        return [f"The benchmark's rules could not be checked. {error}"]
    if rules_checksum(rules) == result.rules_checksum:
        return []
    return [
        f"The rules in {Path(options.config or CONFIG_FILE).name} are not those that the benchmark was made under, "
        f"so this score does not follow them. Run `paretobot snapshot --out {folder}`, and commit what it writes."
    ]

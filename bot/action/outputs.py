"""What a run leaves behind: its files, its artifact and its outputs."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Final
from urllib.parse import urlsplit

import msgspec

from bot.action.runner import annotate, command, set_outputs
from bot.action.settings import Settings
from bot.checks.stored import Submission
from bot.errors import GitHubError, InputError, NameTakenError
from bot.formats.result import Standard
from bot.formats.run import BASELINE_PREFIX, RunRecord, name_in_attempt
from bot.github.artifacts import ArtifactService
from bot.scoring.compare.outcome import Compared, Outcome, result_of
from bot.scoring.compare.unscored import why_no_score
from bot.scoring.gate.decision import Decision
from bot.storage.bundle import RECORD_FILE, RESULT_FILE, STANDARD_FILE, pack
from bot.storage.codec import decode
from bot.storage.disk import read_bytes, write_files
from bot.storage.overwrite import check_output
from bot.storage.results import encode_result

OUT_FOLDER: Final = Path("paretobot-out")
_FILES: Final = (RECORD_FILE, RESULT_FILE, STANDARD_FILE, "comment.md", "report.html")


def _holds_a_run(folder: Path) -> bool:
    try:
        decode(read_bytes(folder / RECORD_FILE), RunRecord, folder, "")
    except InputError:
        return False
    return True


def check_out_folder(slug: str) -> None:
    """Refuse to write over the checkout's own files, or through its links. An earlier step's files may be replaced."""
    folder = OUT_FOLDER / slug
    paths = [folder / name for name in _FILES]
    for path in (OUT_FOLDER, folder, *paths):
        if path.is_symlink():
            raise InputError(f"{path}: the Action writes its files here, and does not follow a link. Remove the link.")
    if not _holds_a_run(folder):
        for path in paths:
            check_output(path, None)


def hand_over(paths: list[Path], workspace: Path) -> None:
    """The container runs as root, and the runner's user must be able to delete what it wrote."""
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        owner = workspace.stat()
        for path in paths:
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def _upload(settings: Settings, name: str, files: Mapping[str, bytes]) -> bool:
    if not settings.results_url or not settings.runtime_token:
        return False
    try:
        service = ArtifactService(settings.results_url, settings.runtime_token)
        service.upload(name, pack(files), partial(command, "add-mask"))
    except GitHubError:
        host = urlsplit(settings.server_url).hostname or ""
        if host in ("github.com", "127.0.0.1", "localhost") or host.endswith((".ghe.com", ".localhost")):
            raise
        return False  # Enterprise Server does not have this service.
    return True


def upload(settings: Settings, name: str, files: Mapping[str, bytes]) -> tuple[str, bool]:
    """Return the artifact's name, and whether this runner has a service that took it.

    GitHub may refuse a re-run the name that an earlier attempt used. The name then gets the attempt's number.
    """
    try:
        return name, _upload(settings, name, files)
    except NameTakenError:
        if settings.attempt == 1:
            raise
        name = name_in_attempt(name, settings.attempt)
        return name, _upload(settings, name, files)


def _upload_in_attempt(settings: Settings, name: str, folder: Path, files: Mapping[str, bytes]) -> None:
    final_name, is_uploaded = upload(settings, name, files)
    if final_name != name:
        name = final_name
        set_outputs({"artifact-name": name})
    if not is_uploaded:
        annotate("notice", f"No artifact service here: upload {folder.as_posix()} as {name}, as docs/action.md shows.")


def store(
    settings: Settings, prefix: str, submission: Submission, pages: Mapping[str, str], standard: Standard | None = None
) -> None:
    """Write the run's files to the workspace, and upload them where the runner allows it.

    A baseline exists only as its artifact, so its upload must succeed. A pull request's verdict stands without one.
    """
    files = {
        RECORD_FILE: msgspec.json.encode(submission.record),
        **{name: page.encode() for name, page in pages.items()},
    }
    if submission.result:
        files[RESULT_FILE] = b"".join(encode_result(submission.result))
    if standard:
        files[STANDARD_FILE] = msgspec.json.encode(standard)
    folder, name = OUT_FOLDER / submission.slug, prefix + submission.slug
    check_out_folder(submission.slug)
    write_files({folder / file: [data] for file, data in files.items()})
    for old in folder.iterdir():
        if old.name in (RESULT_FILE, STANDARD_FILE, "report.html") and old.name not in files:
            old.unlink()
    hand_over([OUT_FOLDER, folder, *(folder / file for file in files)], settings.workspace)
    result_path = (folder / RESULT_FILE).as_posix() if submission.result else ""
    set_outputs({"result-path": result_path, "artifact-name": name, "artifact-path": folder.as_posix()})
    try:
        _upload_in_attempt(settings, name, folder, files)
    except (GitHubError, NameTakenError) as error:
        if prefix == BASELINE_PREFIX:
            raise type(error)(f"This commit's baseline was not stored. {error}") from None
        annotate(
            "warning",
            "This run's verdict stands, but its result was not stored. A comment on a fork's pull request, "
            f"the bot and `/paretobot accept` need the stored result. {error}",
        )


def _format_rate(rate: float | None) -> str:
    return "" if rate is None else f"{rate:g}"


def set_verdict_outputs(outcome: Outcome, decision: Decision | None = None) -> None:
    comparison = outcome.comparison if isinstance(outcome, Compared) else None
    result = result_of(outcome)
    report = result.report if result and not why_no_score(outcome) else None
    set_outputs(
        {
            "verdict": outcome.verdict,
            "assessment": decision.assessed.assessment if decision and decision.assessed else "",
            "confirmed": "true" if comparison and comparison.confirmed else "false",
            "regressed-actions": ",".join(comparison.regressed_actions) if comparison else "",
            "improved-actions": ",".join(comparison.improved_actions) if comparison else "",
            "macro-precision": _format_rate(report.macro.precision) if report else "",
            "macro-recall": _format_rate(report.macro.recall) if report else "",
            "coverage": _format_rate(report.coverage.coverage) if report else "",
            "ask-rest": "false",
        }
    )

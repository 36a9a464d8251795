"""Real `gh`, current and Debian's, against the replay in its sandbox."""

import asyncio
import json
import os
from pathlib import Path

import pytest
from support.builders import pull
from support.outside import missing, tool_file
from support.replayed_project import HEAD, items_at_day_ten, searchable

from bot.replay.sandbox.namespace import why_no_sandbox
from bot.replay.sandbox.sandbox import Sandbox, SandboxOptions

STATUSES = f"repos/acme/widgets/statuses/{HEAD}"
# Each line of the script, with a part of what it must print.
READS = {
    "gh pr view 1": "Fix the crash",
    "gh pr view 1 --comments": "Thanks",
    "gh pr view 4": "CLOSED",
    "gh pr view 1 --json $(fields pr view)": '"additions":3',
    "gh pr list --state all --json $(fields pr list | sed s/,files//)": '"state":"MERGED"',
    "gh pr list --label bug": "Fix the crash",
    "gh pr list --search crash --author author": "Fix the crash",
    "gh pr checks 1": "build\tpass",
    "gh issue view 2": "It crashes",
    "gh issue view 1 --json title,state,labels,comments": "Fix the crash",
    "gh issue view 2 --json $(fields issue view)": '"body":"At once."',
    "gh issue list --author reader": "It crashes",
    "gh issue list --search crashes": "It crashes",
    "gh label list": "docs",
    "gh repo view acme/widgets --json nameWithOwner,defaultBranchRef,owner": '"name":"main"',
    "gh search prs crash --repo acme/widgets": "Fix the crash",
    "gh search issues crashes --repo acme/widgets": "It crashes",
}
# Each line, with the writes that it must leave in the trace.
WRITES = {
    "gh pr edit 1 --add-label docs --remove-label bug": ["added the label docs", "removed the label bug"],
    "gh pr edit 1 --title New --body Text": ["changed the title to New", "edited the body"],
    "gh pr edit 1 --remove-assignee keeper": ["unassigned keeper"],
    "gh pr edit 1 --add-assignee keeper": ["assigned keeper"],
    "gh pr edit 1 --add-reviewer keeper": ["review requested keeper"],
    f"gh api {STATUSES} -f context=triage -f state=success && gh pr checks 1 | grep triage": [
        "set the status triage to success"
    ],
    "gh pr comment 1 --body One": ["commented: One"],
    "gh pr comment 1 --edit-last --body Two": ["edited a comment: Two"],
    "gh pr review 1 --request-changes --body No": ["reviewed it (changes requested): No"],
    "gh pr ready 1 --undo": ["turned it into a draft"],
    "gh pr ready 1": ["marked it ready"],
    "gh pr lock 1 --reason spam": ["locked"],
    "gh pr close 1 --comment Bye": ["commented: Bye", "closed"],
    "gh pr reopen 1": ["reopened"],
    "gh pr merge 1 --squash": ["merged it"],
    "gh issue edit 2 --add-label bug --add-assignee keeper": ["#2: added the label bug", "#2: assigned keeper"],
    "gh issue comment 2 --body Hi": ["#2: commented: Hi"],
    "gh issue close 2 --reason 'not planned'": ["#2: closed"],
}
FIELDS = 'fields() { gh "$@" --json 2>&1 | sed -n "s/^  //p" | paste -sd,; }'


async def run_each(gh, session, folder, lines):
    variables = {"PATH": f"{gh.parent}:{os.defpath}", "GH_REPO": session.repo}
    sandbox = Sandbox(SandboxOptions(variables=variables, checkout=folder, programs=(gh,)))
    await sandbox.open()
    try:
        async with sandbox.enclose(session, folder) as enclosure:
            script = "\n".join([FIELDS, *(f"{line} 2>&1; printf '\\0%s\\0' $?" for line in lines)])
            process = await asyncio.create_subprocess_exec(
                *enclosure.prefix,
                "sh",
                "-c",
                script,
                env=enclosure.variables | {"GH_TOKEN": "made-up"},
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                start_new_session=True,
            )
            parts = (await process.communicate())[0].decode().split("\0")
    finally:
        await sandbox.close()
    return dict(zip(lines, zip(parts[:-1:2], parts[1::2], strict=True), strict=True))


@pytest.fixture(params=["current", "debian"])
def gh(request):
    gh = tool_file("conda/bin/gh") if request.param == "current" else Path("/usr/bin/gh")
    if why_no_sandbox() or not gh.exists():
        missing("a sandbox and Debian's gh")
    return gh


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "lacked"),
    [
        ("gh pr edit 1 --add-label docs && gh issue edit 1 --add-label bug && gh pr close 1 --comment Bye", []),
        ("gh pr view 1", ["body"]),
        ("gh pr view 1 --json title,body,url", ["body"]),
    ],
)
def test_what_gh_asks_for_unbidden_is_not_named(gh, line, lacked, tmp_path):
    session = searchable(pull(edits=None))
    printed, status = asyncio.run(run_each(gh, session, tmp_path, [line]))[line]
    assert status == "0", printed
    assert (session.trace.lacked, session.trace.unserved) == (lacked, [])
    assert [name for name in session.trace.stand_ins if "neutral" in name and "PullRequest.m" not in name] == []


@pytest.mark.slow
def test_gh_reads_and_writes(gh, tmp_path):
    session = searchable(*items_at_day_ten())
    results = asyncio.run(run_each(gh, session, tmp_path, [*READS, *WRITES]))
    failed = {
        line: text for line, (text, status) in results.items() if status != "0" or READS.get(line, "") not in text
    }
    assert not failed, json.dumps(failed, indent=1)
    assert session.trace.unserved == []
    assert sorted(session.trace.writes) == sorted(write for writes in WRITES.values() for write in writes)

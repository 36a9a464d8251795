"""What a replayed agent asked of GitHub and what it wrote, on one task."""

from typing import Final

from bot.formats.base import Format

MOST_LINES: Final = 200


class Trace(Format):
    """Each list holds lines for people to read, the first `MOST_LINES` at most. All of them are outside text.

    `standIns` names what was read in place of a value that cannot be rewound. `unserved` names the routes and fields
    that replay does not have, and `refused` the hosts that the sandbox kept the agent from. `failure` says how the
    agent failed after it had acted, which leaves its answer standing. `notStarted` says why the PR did not start the
    agent. `lacked` names what the agent read of its own PR that the benchmark does not have, such as the body.

    `answeredBy` is the failed step, status or comment that `[answers]` made the answer. `signals` holds those that it
    could map but does not. Both are written as entries of `[answers]`.
    """

    requests: list[str] = []
    writes: list[str] = []
    stand_ins: list[str] = []
    unserved: list[str] = []
    refused: list[str] = []
    failure: str = ""
    not_started: str = ""
    lacked: list[str] = []
    answered_by: str = ""
    signals: list[str] = []

"""What an agent was sent and what it replied, for `paretobot eval --pr`. All of it is masked."""

import json
from typing import Final

from bot.agents.base import Agent, TaskData
from bot.formats.base import Format
from bot.formats.proposals import Proposal
from bot.masking import masker

_MAX_REPLY_LENGTH: Final = 20_000


class Exchange(Format, kw_only=True):
    """`sent` is a model's prompt, or else the task. `reply` is None if there was none, or none was kept."""

    work_unit_id: str
    is_prompt: bool
    sent: str
    reply: str | None
    error: str | None


class ReplyLog:
    """Listens to an agent, and holds the last reply for each work unit id."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._mask = masker()
        self.replies: dict[str, str] = {}
        agent.on_reply = self._note

    def _note(self, task: TaskData, reply: str) -> None:
        text = self._mask(reply).encode(errors="replace").decode()
        if len(text) > _MAX_REPLY_LENGTH:
            half = _MAX_REPLY_LENGTH // 2
            text = f"{text[:half]}\n[{len(text) - 2 * half:,} characters are left out here.]\n{text[-half:]}"
        self.replies[task["workUnitId"]] = text

    def exchange(self, task: TaskData, proposal: Proposal, stored_reply: str | None) -> Exchange:
        prompt = self._agent.prompt_for(task)
        has_failed = proposal.answer == "failed"
        return Exchange(
            work_unit_id=proposal.work_unit_id,
            is_prompt=prompt is not None,
            sent=self._mask(json.dumps(task, indent=2, ensure_ascii=False) if prompt is None else prompt),
            reply=self.replies.get(proposal.work_unit_id, None if has_failed else stored_reply),
            error=proposal.reason if has_failed else None,
        )

"""An agent that is a prompt and a model behind any OpenAI-compatible endpoint."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from bot.agents.base import Agent, TaskData
from bot.agents.meter import note_reply
from bot.agents.model.prompt import INSTRUCTION, REPLY_SCHEMA, Prompt
from bot.agents.model.transport import ChatTransport
from bot.agents.replies import read_model_reply
from bot.errors import InputError
from bot.formats.proposals import Proposal


class ModelAgent(Agent):
    is_remote = True

    def __init__(self, model: str, prompt: Path | None, settings: Mapping[str, object], env: Mapping[str, str]) -> None:
        if not model:
            raise InputError("Name the model, as in openai:MODEL.")
        self._prompt = Prompt(prompt)
        self._transport = ChatTransport(model, settings, env)

    def prepare(self, tasks: Sequence[TaskData], benchmark: Sequence[Path]) -> None:
        self._prompt.prepare(tasks, benchmark)

    def input_for(self, task: TaskData) -> object:
        # With the id, two PRs with the same prompt each get an answer.
        return [task["workUnitId"], self._prompt.text_for(task), self._prompt.asks_for_labels]

    def prompt_for(self, task: TaskData) -> str:
        return self._prompt.text_for(task)

    async def ask(self, task: TaskData) -> Proposal:
        reply = await self._transport.complete(self._prompt.text_for(task))
        note_reply(reply)
        proposal = read_model_reply(reply, task)
        if not self._prompt.asks_for_labels:  # Labels that a model made up unasked would be scored and gated.
            proposal.labels = ()
        return proposal

    def definition(self) -> object:
        transport = self._transport
        return [transport.model, transport.base_url, transport.settings, INSTRUCTION, REPLY_SCHEMA]

    async def close(self) -> None:
        await self._transport.close()

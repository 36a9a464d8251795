"""An agent that is a web service: each task is posted to it as JSON, and its reply is the answer."""

from collections.abc import Mapping

from bot.agents.base import Agent, TaskData
from bot.agents.cache.fingerprint import UnseenError
from bot.agents.cache.version import Setup, Version
from bot.agents.endpoint.http import JsonEndpoint
from bot.agents.kinds.local import project_version
from bot.agents.meter import note_reply
from bot.agents.replies import read_reply
from bot.formats.proposals import Proposal


class ServiceAgent(Agent):
    is_remote = True

    def __init__(self, url: str, env: Mapping[str, str]) -> None:
        key = env.get("AGENT_API_KEY", "").strip()
        self._endpoint = JsonEndpoint(url, {"Authorization": f"Bearer {key}"} if key else {})

    def version(self, setup: Setup) -> Version:
        if not setup.cache_key and not setup.agent_paths:
            raise UnseenError("paretobot cannot see a service's code")
        return project_version(setup, None, [], [], [])

    async def ask(self, task: TaskData) -> Proposal:
        reply, _ = await self._endpoint.post(task)
        note_reply(reply)
        return read_reply(reply, task)

    async def close(self) -> None:
        await self._endpoint.close()

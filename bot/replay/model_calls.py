"""What the proxy saw of one call's requests to a model, and which gaps in replay the model has not answered since."""

from bot.agents.base import CallFailed, RateLimited
from bot.errors import AgentError, InputError


class ModelCalls:
    """`error` is the last error that no good reply has followed, and `route` is where that request went.

    A gap is a route or field that replay lacks. `gaps` holds those that the agent met after its model's last reply,
    each with the number of writes that the agent had made by then.

    `stop` is the budget's reason for refusing a request, which ends the run. `may_have_paid` says that the agent sent
    a request to a model, or to any other service that might charge for it.
    """

    def __init__(self) -> None:
        self.error: CallFailed | RateLimited | None = None
        self.route = ""
        self.stop: AgentError | InputError | None = None
        self.may_have_paid = False
        self.has_replied = False
        self.gaps: dict[str, int] = {}

    def note_request(self, route: str) -> None:
        """A request counts as failed until it is answered, because the agent may stop waiting for it."""
        if self.error is None:
            self.note_error(route, CallFailed("no reply came while the agent waited"))

    def note_error(self, route: str, error: CallFailed | RateLimited) -> None:
        self.route, self.error = route, error

    def note_reply(self) -> None:
        self.error, self.has_replied = None, True
        self.gaps.clear()

    def note_gap(self, name: str, writes_so_far: int) -> None:
        self.gaps[name] = writes_so_far

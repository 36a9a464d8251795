"""What the proxy saw of one call's requests to a model, and which gaps in replay the model has not answered since."""

from bot.agents.base import CallFailed, RateLimited
from bot.formats.trace import Trace


class ModelCalls:
    """`error` is the last error that no good reply has followed, and `route` is where that request went.

    A gap is a route or field that replay lacks. `gaps` holds those that the agent met after its model's last reply,
    each with the number of writes that the agent had made by then.
    """

    def __init__(self) -> None:
        self.error: CallFailed | RateLimited | None = None
        self.route = ""
        self.has_replied = False
        self.gaps: dict[str, int] = {}
        self._has_new_gap = False
        self._known_gaps = 0

    def note_request(self, route: str) -> None:
        """A request counts as failed until it is answered, because the agent may stop waiting for it."""
        if self.error is None:
            self.note_error(route, CallFailed("no reply came while the agent waited"))

    def note_error(self, route: str, error: CallFailed | RateLimited) -> None:
        self.route, self.error = route, error

    def note_reply(self) -> None:
        self.error, self.has_replied = None, True
        self.gaps.clear()

    def note_gap(self) -> None:
        self._has_new_gap = True

    def name_gaps(self, trace: Trace) -> None:
        """Record the gaps that the last request to GitHub met.

        The trace names a gap only once. So if it has no new name, the request could have met any earlier gap.
        """
        if self._has_new_gap:
            self.gaps |= dict.fromkeys(trace.unserved[self._known_gaps :] or trace.unserved, len(trace.writes))
            self._has_new_gap, self._known_gaps = False, len(trace.unserved)

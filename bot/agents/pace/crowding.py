"""Tells a local agent's own failures from those that many calls at once may have caused. It is told the time.

An agent does not say why it failed. So a question with one attempt left is a suspect, and waits for a calm: a time when
only a few calls have run at once for a while.
"""

from math import inf
from typing import Final

from bot.agents.pace.window import FEW_CALLS

# This outlasts a provider's limit by the minute.
_LONGEST_COOLDOWN: Final = 65


class Crowding:
    def __init__(self, now: float) -> None:
        self.suspects_waiting = 0
        self.suspects_running = 0
        self._began_at = now
        self._calm_after = -inf
        self._paused_until = -inf
        self._replies = 0
        self._mean_latency = 0.0

    def note_reply(self, latency: float) -> None:
        self._replies += 1
        self._mean_latency += (latency - self._mean_latency) / self._replies

    def note_end(self, now: float, running: int) -> None:
        """`running` counts the call that ends. A cooldown gives back no more time than the crowd has gained."""
        if running > FEW_CALLS:
            gained = (self._replies + running) * self._mean_latency / FEW_CALLS - (now - self._began_at)
            self._calm_after = now + min(max(0, gained), _LONGEST_COOLDOWN)

    def may_have_hurt(self, started_at: float) -> bool:
        return started_at <= self._calm_after

    def pause_until_calm(self) -> None:
        self._paused_until = self._calm_after

    def is_calm(self, now: float, running: int) -> bool:
        return running <= FEW_CALLS and now > self._calm_after

    def room(self, now: float, running: int) -> float:
        """Return how many calls may run when one starts that is no suspect. Enough suspects bring on a calm."""
        if now <= self._paused_until or (self.suspects_waiting and self.is_calm(now, running)):
            return 0
        return FEW_CALLS if self.suspects_running or self.suspects_waiting >= FEW_CALLS else inf

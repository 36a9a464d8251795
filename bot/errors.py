"""The failures that users see. Each message gives the cause and the fix."""


class ParetobotError(Exception):
    """A failure that is shown as a message and an exit code, never as a traceback."""

    exit_code = 2


class InputError(ParetobotError, ValueError):
    """Bad input or usage."""


class EmptyGateError(InputError):
    """The gate's settings leave it nothing to judge, so it would pass any change."""


class MissingKeyError(InputError):
    """A model must be called, and there is no key. A run that has no secrets expects this."""


class MissingProposalsError(InputError):
    """The step that was to write the proposals did not."""


class NameTakenError(InputError):
    """The run already has an artifact of this name."""


class AgentError(ParetobotError):
    """The agent failed too often for its answers to be scored."""

    exit_code = 3


class GitHubError(ParetobotError):
    """GitHub refused a request or could not be reached."""

    exit_code = 3
    status: int | None = None  # The HTTP status, where GitHub answered with a failure.


class ForbiddenError(GitHubError):
    """The token lacks a permission."""


class NotFoundError(GitHubError):
    """The thing does not exist, has expired, or is hidden from the token."""


class RateLimitError(GitHubError):
    """GitHub asks that nothing be sent for `wait_seconds`."""

    def __init__(self, message: str, wait_seconds: float = 0) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


class OutageError(GitHubError):
    """A 5xx or a lost connection. A write may have been applied all the same."""

"""What the proxy saw of one call's requests to a model."""


class ModelCalls:
    """`is_silent_since_gap` says that the agent met something that replay lacks, and has not heard its model since."""

    def __init__(self) -> None:
        self.is_silent_since_gap = False

    def note_gap(self) -> None:
        self.is_silent_since_gap = True

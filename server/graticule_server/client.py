"""What the server may send to the editor unasked."""

from typing import Protocol


class Client(Protocol):
    """Both may be called from any thread."""

    def notify(self, method: str, params: object) -> None: ...

    def request(self, method: str, params: object = None) -> None:
        """The answer is not waited for."""

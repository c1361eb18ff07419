"""The errors that users meet. Each knows its exit code and its HTTP status."""

from typing import Any


class KgError(Exception):
    """A failure whose message is written for the user."""

    exit_code = 2
    status = 400

    def details(self) -> dict[str, Any]:
        """Fields that an HTTP error carries beside its message."""
        return {}


class InputError(KgError, ValueError):
    """A file, query or argument that cannot be used."""


class NotFoundError(InputError):
    """A store, revision, graph, resource or name that does not exist."""

    status = 404


class NotAllowedError(KgError):
    """A host, file or write that the settings forbid."""

    status = 403


class RejectedError(KgError):
    """A well-formed write that was refused whole."""

    exit_code = 1
    status = 422


class LimitError(KgError):
    """Work that was stopped at a limit on time or memory."""

    exit_code = 3
    status = 503


class TooLargeError(LimitError):
    """Input past a stated limit on size, nesting or decompression."""

    status = 413


class PartialError(LimitError):
    """An answer that another engine cut short, at a limit of its own."""


class EndpointError(KgError):
    """Another engine that cannot be reached, or that fails."""

    status = 502


class StoreError(KgError):
    """A store that cannot be read or written: a full disk, a damaged file, a newer format."""

    status = 507

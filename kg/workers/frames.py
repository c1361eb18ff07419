"""What crosses the pipe between a worker and its parent: a kind, a length, and that many bytes."""

import struct
from enum import IntEnum

HEADER = struct.Struct("<BQ")


class Kind(IntEnum):
    JOB = 0
    READY = 1
    DATA = 2
    RESULT = 3
    LAST_RESULT = 4  # the worker has grown, and leaves so that its memory is freed
    ERROR = 5
    STOPPED = 6  # an error after which the worker is gone
    NOTE = 7  # something that a streaming job tells before its bytes


def frame(kind: Kind, payload: bytes = b"") -> bytes:
    return HEADER.pack(kind, len(payload)) + payload

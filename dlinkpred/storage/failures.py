"""Turns the errors of file systems into messages that hold no credentials."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from dlinkpred.errors import InputError, RunError

_USER_INFO = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(\b(?:https?|ftps?)://[^\s?]*)\?[^\s'\"]*")


def shown(text: object) -> str:
    """Text fit for a log, manifest or report: URLs lose their passwords and signed queries."""
    return _QUERY.sub(r"\1", _USER_INFO.sub("", str(text)))


def reason_of(error: Exception) -> str:
    return shown(getattr(error, "strerror", None) or str(error) or type(error).__name__)


class WriteError(RunError):
    """The storage refused a file: the disk is full, say, or the server is gone."""

    def __init__(self, url: str, reason: str) -> None:
        super().__init__(url, reason)
        self.url, self.reason = url, reason

    def __str__(self) -> str:
        return f"cannot write to {self.url}: {self.reason}"


@contextmanager
def opening(url: object) -> Iterator[None]:
    """Each file system has errors of its own, and they may quote the URL whole."""
    try:
        yield
    except InputError, FileNotFoundError, MemoryError:
        raise
    except Exception as error:
        raise InputError(f"cannot open {shown(url)}: {reason_of(error)}") from None


@contextmanager
def writing(url: object) -> Iterator[None]:
    try:
        yield
    except InputError, RunError, MemoryError:
        raise
    except Exception as error:
        raise WriteError(shown(url), reason_of(error)) from error

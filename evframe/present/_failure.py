"""An exception in plain words."""

import traceback

from evframe._errors import EvframeError, PluginError
from evframe._messages import sentence_of


def describe_failure(error: BaseException) -> tuple[str, str]:
    """A message for the user, and the traceback unless the cause is bad input."""
    details = "".join(traceback.format_exception(error))
    if isinstance(error, EvframeError):
        return sentence_of(error), details if isinstance(error, PluginError) else ""
    if isinstance(error, MemoryError):
        return "There is not enough memory. Try fewer rows, or fewer focal sets.", details
    return f"{type(error).__name__}: {error}", details

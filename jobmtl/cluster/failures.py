"""What went wrong in a worker, in one line."""

import ray

from jobmtl.errors import JobmtlError


def failure_cause(error: BaseException) -> str:
    """Without the traceback that Ray puts in the message."""
    cause = getattr(error, "cause", None) or error
    if isinstance(cause, JobmtlError):
        return str(cause)
    if isinstance(cause, ray.exceptions.OutOfMemoryError):
        return "A node ran out of memory. Raise resources.memory_gb, or lower train.batch_size."
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return f"{lines[-1] if lines else type(error).__name__} (Ray's logs may have more.)"

"""The exceptions and the warning of the Python API. Their messages are the C library's."""


class AmstudyError(Exception):
    """The work failed, as in a solve or a write. It is the base of the other exceptions."""


class InputError(AmstudyError, ValueError):
    """An argument, a study key or a file is invalid."""


class NoSolutionError(AmstudyError):
    """`optimize` or `suggest` has no setting to return: none qualifies, or there is no signal."""


class StudyWarning(UserWarning):
    """A note that can change how a result is read, such as a discounted measurement."""

"""The one error type for what a user can mend."""

import os


class GddneError(Exception):
    """Names the file or option at fault, the cause and the remedy."""

    def __init__(self, subject: str | os.PathLike[str], cause: str, remedy: str) -> None:
        super().__init__(os.fspath(subject), cause, remedy)  # so that it pickles out of a worker
        self.subject, self.cause, self.remedy = self.args

    def __str__(self) -> str:
        return f"{self.subject}: {self.cause.rstrip('.')}. {self.remedy}"


def check_version(path: os.PathLike[str], found: object, known: int) -> None:
    """Refuse a stored format that a later release wrote."""
    if not str(found).isdecimal():
        raise GddneError(path, f"{found!r} is not a format version", "Make the file again.")
    if int(str(found)) > known:
        raise GddneError(
            path, f"it has format version {found}, and this gddne reads {known}", "Upgrade gddne."
        )

"""Errors that a user can act on. The CLI prints them without a traceback."""


class KgError(Exception):
    """A request that is refused. The message gives the bad value and the next step."""


class InputError(KgError):
    """A file, row or label that cannot be read."""


class CollapseError(KgError):
    """Training that gave no usable model."""


class MissingExtraError(KgError):
    """A feature whose optional libraries are not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f'{feature} needs the "{extra}" extra. In the project folder, run: pip install ".[{extra}]"')

"""The errors that users are meant to read."""

from collections.abc import Iterable


class EvalkitError(Exception):
    """A failure whose message names the cause and the mend."""


class InputError(EvalkitError):
    """Bad usage or input. The command line exits with status 2."""


class JudgeError(EvalkitError):
    """The judge could not reach a verdict, through no fault of the program."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return ` Did you mean "x"?` for the nearest choice, or nothing if none is near."""
    import difflib

    nearest = difflib.get_close_matches(word, list(choices), n=1)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""

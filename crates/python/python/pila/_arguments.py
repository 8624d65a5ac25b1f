"""Checks of the arguments that several classes take."""

import os

Path = str | os.PathLike[str]


def wrong_type(name: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {expected}, not {type(value).__name__}")


def code_of(code: Path | bytes, contract: str | None) -> tuple[str, str | None]:
    """Code as the command's CODE and --contract name it."""
    if not isinstance(contract, str | None):
        raise wrong_type("contract", "a str", contract)
    if isinstance(code, bytes | bytearray):
        return "0x" + bytes(code).hex(), contract
    if not isinstance(code, str | os.PathLike):
        raise wrong_type("code", "a path or bytes", code)
    # The command reads standard input for this name.
    return ("./-" if code == "-" else os.fspath(code)), contract

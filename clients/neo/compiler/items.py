"""Stack items and expected values, in one form that tells true from 1 and from bytes."""

from base64 import b64decode

from neo3.core.types import UInt160

from support.rpc import Json


def value_of(written: Json) -> object:
    """A value in the yardstick's notation, as it is pushed."""
    match written:
        case list():
            return [value_of(it) for it in written]
        case {"int": digits}:
            return int(digits)
        case {"hex": digits}:
            return bytes.fromhex(digits)
        case {"hash160": digits}:
            return UInt160.from_string(digits)
        case {"map": pairs}:
            return {value_of(key): value_of(value) for key, value in pairs}
        case _:
            return written


def expected(value: object) -> object:
    match value:
        case bool():
            return "Boolean", value
        case str():
            return value.encode()
        case UInt160():
            return value.to_array()
        case list():
            return [expected(it) for it in value]
        case dict():
            return "Map", [(expected(key), expected(it)) for key, it in value.items()]
        case _:
            return value


def actual(item: Json) -> object:
    match item["type"]:
        case "Any":
            return None
        case "Integer":
            return int(item["value"])
        case "ByteString" | "Buffer":
            return b64decode(item["value"])
        case "Array" | "Struct":
            return [actual(it) for it in item["value"]]
        case "Map":
            return "Map", [(actual(it["key"]), actual(it["value"])) for it in item["value"]]
        case kind:
            return kind, item.get("value")


def actual_events(events: list[Json]) -> list[object]:
    """Each is its name and then its arguments."""
    return [[it["eventname"].encode(), *map(actual, it["state"]["value"])] for it in events]

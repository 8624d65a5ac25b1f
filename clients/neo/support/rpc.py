"""JSON-RPC with no client library in the way."""

import json
import os
from base64 import b64encode
from dataclasses import dataclass
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from neo3.core.types import UInt160, UInt256

Json = Any

OPENER = build_opener(ProxyHandler({}))


def encode(value: object) -> str:
    if isinstance(value, UInt160 | UInt256):
        return f"0x{value}"
    if isinstance(value, bytes):
        return b64encode(value).decode()
    raise TypeError(f"{value!r} is no parameter")


@dataclass(frozen=True)
class Node:
    url: str

    def error_code(self, method: str, *params: object) -> int | None:
        reply = self._post(method, params)
        return int(reply["error"]["code"]) if "error" in reply else None

    def result(self, method: str, *params: object) -> Json:
        reply = self._post(method, params)
        assert "error" not in reply, f"{self.url} refused {method}: {reply['error']}"
        return reply["result"]

    def _post(self, method: str, params: tuple[object, ...]) -> Json:
        call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        body = json.dumps(call, default=encode).encode()
        request = Request(self.url, body, {"Content-Type": "application/json"})
        try:
            response = OPENER.open(request, timeout=20)
        except HTTPError as error:
            response = error
        with response:
            return json.load(response)


PILA = Node(os.environ["RPC_URL"])

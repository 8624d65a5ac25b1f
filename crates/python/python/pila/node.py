"""The development node, in process."""

import json
import os
import re
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from . import _pila
from ._arguments import wrong_type
from ._errors import Error, RpcError


def _flags(options: Mapping[str, object]) -> Iterator[str]:
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is True:
                yield flag
            elif isinstance(value, os.PathLike):
                yield f"{flag}={os.fspath(value)}"
            elif isinstance(value, bytes):
                yield f"{flag}=0x{bytes(value).hex()}"
            elif value is not None and value is not False:
                if not isinstance(value, str | int | float):
                    raise wrong_type(name, "a bool, a number, a str, a path or a list of those", value)
                yield f"{flag}={value}"


def _with_keywords(message: str) -> str:
    """A message that names options as keywords, and not as flags."""
    return re.sub(r"(?<![\w-])--([a-z][a-z0-9-]*)( <\w+>)?", lambda flag: flag[1].replace("-", "_"), message)


class Node:
    """`pila node` in this process. Its flags are keywords, as in `Node(chain_id=1, no_mining=True)`.

    The chain is temporary unless `data` names a folder. The node listens only if `port` or `neo_port` is given.
    """

    def __init__(self, **options: object) -> None:
        flags = list(_flags(options))
        try:
            self._node = _pila.Node(flags)
        except (TypeError, ValueError, Error) as error:
            raise type(error)(_with_keywords(str(error))) from None
        self.url: str | None = self._node.url
        """Where Ethereum's methods are served, if `port` is given."""
        self.neo_url: str | None = self._node.neo_url
        # This also runs at exit, so that dumps and coverage are written then.
        self._close = weakref.finalize(self, self._node.close)

    def request(self, method: str, params: Sequence[Any] = ()) -> Any:
        """The result of one of Ethereum's methods."""
        return self._request(method, params, False)

    def neo_request(self, method: str, params: Sequence[Any] = ()) -> Any:
        """The result of one of N3's methods."""
        return self._request(method, params, True)

    def _request(self, method: str, params: Sequence[Any], is_for_neo: bool) -> Any:
        try:
            request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        except TypeError as error:
            raise TypeError(f"params: {error}") from None
        reply = json.loads(self._node.answer(request.encode(), is_for_neo))
        if "error" in reply:
            raise RpcError(reply["error"]["code"], reply["error"]["message"], reply["error"].get("data"))
        return reply["result"]

    def answer(self, request: bytes) -> str:
        """The reply to one of Ethereum's requests or batches, in JSON-RPC's own form."""
        return self._node.answer(request, False)

    def close(self) -> None:
        """Stops the node, writes its files and frees its folder."""
        self._close()

    def __enter__(self) -> "Node":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

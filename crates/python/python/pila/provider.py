"""web3.py's providers for a node in this process."""

import asyncio
import json
from typing import Any, cast

from web3.providers import JSONBaseProvider
from web3.providers.async_base import AsyncJSONBaseProvider
from web3.types import RPCEndpoint, RPCResponse

from .node import Node

_Batch = list[tuple[RPCEndpoint, Any]]


def _node_of(node: Node | None, options: dict[str, object]) -> Node:
    if node is not None and options:
        raise TypeError(f"{next(iter(options))} is an option for a new node, and a node is given")
    if not isinstance(node, Node | None):
        raise TypeError(f"node must be a pila.Node, not {type(node).__name__}; to fork a chain, pass fork_url")
    return node or Node(**options)


class Provider(JSONBaseProvider):
    """A provider for `Web3`. It starts a `Node` with these options, unless it is given one."""

    def __init__(self, node: Node | None = None, **options: object) -> None:
        super().__init__()
        self.node = _node_of(node, options)

    def make_request(self, method: RPCEndpoint, params: Any) -> RPCResponse:
        return cast(RPCResponse, json.loads(self.node.answer(self.encode_rpc_request(method, params))))

    def make_batch_request(self, requests: _Batch) -> list[RPCResponse] | RPCResponse:
        return cast(list[RPCResponse], json.loads(self.node.answer(self.encode_batch_rpc_request(requests))))


class AsyncProvider(AsyncJSONBaseProvider):
    """`Provider` for `AsyncWeb3`. Requests run on other threads, so a long one does not hold up the event loop."""

    def __init__(self, node: Node | None = None, **options: object) -> None:
        super().__init__()
        self.node = _node_of(node, options)
        self._owns_node = node is None

    async def _answer(self, request: bytes) -> Any:
        return json.loads(await asyncio.to_thread(self.node.answer, request))

    async def make_request(self, method: RPCEndpoint, params: Any) -> RPCResponse:
        return cast(RPCResponse, await self._answer(self.encode_rpc_request(method, params)))

    async def make_batch_request(self, requests: _Batch) -> list[RPCResponse] | RPCResponse:
        return cast(list[RPCResponse], await self._answer(self.encode_batch_rpc_request(requests)))

    async def disconnect(self) -> None:
        # A node that was given may have other providers.
        if self._owns_node:
            self.node.close()

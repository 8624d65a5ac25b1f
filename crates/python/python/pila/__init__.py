"""The EVM and NeoVM in process.

`Provider` and `AsyncProvider` need web3.py, and `pila.eth_tester` needs eth-tester. Nothing else needs another package.
"""

from typing import TYPE_CHECKING, Any

from ._errors import Error, Fault, Revert, RpcError
from ._pila import VERSION, Coverage
from .evm import Evm
from .neo import Address, Neo
from .node import Node

if TYPE_CHECKING:
    from .provider import AsyncProvider as AsyncProvider
    from .provider import Provider as Provider

__version__: str = VERSION
__all__ = ["Address", "Coverage", "Error", "Evm", "Fault", "Neo", "Node", "Revert", "RpcError"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # web3.py is optional, and takes a second to import.
        if name in ("Provider", "AsyncProvider"):
            from . import provider

            return getattr(provider, name)
        raise AttributeError(f"module 'pila' has no attribute {name!r}")

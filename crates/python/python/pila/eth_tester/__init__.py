"""A back end for eth-tester: `EthereumTester(PilaBackend())` in place of `EthereumTester(PyEVMBackend())`."""

from .backend import PilaBackend

__all__ = ["PilaBackend"]

"""The base of tests that ask about the finished history."""

import unittest

from support.history import play
from support.neo_go import follower
from support.rpc import PILA, Json
from support.twins import Twins


class Played(unittest.TestCase):
    chain: Twins
    blocks: list[Json]

    @classmethod
    def setUpClass(cls) -> None:
        cls.chain = Twins(cls.enterClassContext(follower()))
        play(cls.chain)
        cls.blocks = [PILA.result("getblock", it, True) for it in range(cls.chain.height + 1)]

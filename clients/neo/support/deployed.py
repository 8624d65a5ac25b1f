"""The contracts of the scripted history."""

from support.accounts import ALICE
from support.scripts import Contract

COIN, VAULT = Contract("coin", "coin"), Contract("vault", "vault")
OUTER, INNER = Contract("probe", "outer"), Contract("probe", "inner", group=ALICE)
UPDATED, DESTROYED = Contract("probe", "updated"), Contract("probe", "destroyed")
CONTRACTS = (COIN, VAULT, OUTER, INNER, UPDATED, DESTROYED)

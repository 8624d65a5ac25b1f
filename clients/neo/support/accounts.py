"""Accounts whose keys anyone can derive."""

from hashlib import sha256

from neo3.contracts.utils import create_multisig_redeemscript, create_signature_redeemscript
from neo3.core import cryptography
from neo3.core.types import UInt256
from neo3.core.utils import to_script_hash
from neo3.network.payloads.verification import Signer, Witness, WitnessScope
from neo3.vm import ScriptBuilder
from neo3.wallet.utils import script_hash_to_address

NETWORK = 1234567


class Account:
    def __init__(self, seed: str, *, multisig: bool = False) -> None:
        self.secret = sha256(seed.encode()).digest()
        self.key = cryptography.KeyPair(self.secret).public_key
        self.script = (
            create_multisig_redeemscript(1, [self.key])
            if multisig
            else create_signature_redeemscript(self.key)
        )
        self.hash = to_script_hash(self.script)
        self.address = script_hash_to_address(self.hash)

    def signer(self) -> Signer:
        return Signer(self.hash, WitnessScope.CALLED_BY_ENTRY)

    def witness(self, signed: UInt256, network: int = NETWORK) -> Witness:
        message = network.to_bytes(4, "little") + signed.to_array()
        signature = cryptography.sign(message, self.secret)
        return Witness(ScriptBuilder().emit_push(signature).to_array(), self.script)


COMMITTEE = Account("neovm private net test key", multisig=True)
VALIDATOR = Account("neovm private net test key")
ALICE, BOB, CAROL = Account("alice"), Account("bob"), Account("carol")
# Never funded.
PAUPER = Account("pauper")
# The committee once Alice is elected.
ALICES_COMMITTEE = Account("alice", multisig=True)

BY_HASH = {
    account.hash: account
    for account in (COMMITTEE, VALIDATOR, ALICE, BOB, CAROL, PAUPER, ALICES_COMMITTEE)
}

"""The scripted history. Each chapter builds on those before it."""

from neo3.contracts.findoptions import FindOptions
from neo3.network.payloads.verification import Signer, WitnessScope
from neo3.vm import OpCode, ScriptBuilder, Syscalls

from support.accounts import ALICE, BOB, CAROL, COMMITTEE, VALIDATOR
from support.deployed import COIN, CONTRACTS, DESTROYED, INNER, OUTER, UPDATED, VAULT
from support.governance import set_policy, vote_and_claim
from support.scopes import check_witnesses
from support.scripts import (
    GAS,
    LEDGER,
    MANAGEMENT,
    NEO,
    ONE_GAS,
    POLICY,
    Contract,
    call,
    listing,
    transfer,
)
from support.twins import Twins, sign


def play(chain: Twins) -> None:
    for chapter in (
        fund,
        deploy,
        pay,
        fault,
        catch,
        search,
        check_witnesses,
        vote_and_claim,
        update,
        destroy,
        share_a_block,
        set_policy,
    ):
        chapter(chain)


def fund(chain: Twins) -> None:
    for account in (ALICE, BOB, CAROL, VALIDATOR):
        gas = transfer(GAS, COMMITTEE, account.hash, 10_000 * ONE_GAS)
        chain.halts(gas + transfer(NEO, COMMITTEE, account.hash, 999_999), COMMITTEE, leaving=True)


def deploy(chain: Twins) -> None:
    for contract in CONTRACTS:
        chain.halts(contract.deploy(ALICE.hash), ALICE)
    chain.faults(COIN.deploy(ALICE.hash), ALICE, saying="already exists")


def pay(chain: Twins) -> None:
    chain.halts(transfer(COIN.hash, ALICE, BOB.hash, 500), ALICE, leaving=True)
    chain.halts(transfer(COIN.hash, BOB, CAROL.hash, 500), BOB, leaving=True)
    for token, amount in ((COIN.hash, 700), (GAS, 5 * ONE_GAS), (NEO, 1_000)):
        chain.halts(transfer(token, ALICE, VAULT.hash, amount, "memo"), ALICE, leaving=True)
        chain.halts(transfer(token, ALICE, BOB.hash, 10**20), ALICE, leaving=False)
        chain.halts(transfer(token, ALICE, BOB.hash, 1), BOB, leaving=False)
    # Spending NEO mints the vault's reward, which calls it back while it runs.
    chain.mine(3)
    spend = [VAULT.hash, BOB.hash, 400, None]
    chain.halts(call(VAULT.hash, "call", NEO, "transfer", spend), BOB, leaving=True)
    # The vault pays the fees, with its `verify` for a witness.
    chain.halts(call(GAS, "transfer", *spend), Signer(VAULT.hash), leaving=True)


def fault(chain: Twins) -> None:
    write = call(OUTER.hash, "put", b"lost", b"1")
    for token in (COIN.hash, GAS, NEO):
        chain.faults(write + transfer(token, ALICE, VAULT.hash, 1, "abort"), ALICE, saying="ABORT")
        chain.faults(transfer(token, ALICE, VAULT.hash, 1, "throw"), ALICE, saying="exception")
        chain.faults(transfer(token, ALICE, OUTER.hash, 1), ALICE, saying="not found")
    chain.faults(call(VAULT.hash, "call", OUTER.hash, "delete", [b"k"]), BOB, saying="disallowed")

    underpaid = chain.transaction(write, ALICE)
    underpaid.system_fee -= 1
    assert chain.send(sign(underpaid))["vmstate"] == "FAULT"
    chain.halts(call(OUTER.hash, "get", b"lost"), ALICE, leaving=b"")


def catch(chain: Twins) -> None:
    def attempt(method: str, *arguments: object) -> bytes:
        return call(OUTER.hash, "attempt", INNER.hash, method, arguments)

    anywhere = Signer(ALICE.hash, WitnessScope.GLOBAL)
    chain.halts(attempt("put", b"kept", b"1"), ALICE, leaving=True)
    for token in (COIN.hash, GAS, NEO):
        payment = [ALICE.hash, VAULT.hash, 9, None]
        chain.halts(attempt("call_and_throw", token, "transfer", payment), anywhere, leaving=False)
    chain.halts(call(INNER.hash, "get", b"doomed"), ALICE, leaving=b"")
    chain.halts(call(OUTER.hash, "get", b"after"), ALICE, leaving=b"1")
    # An exception cannot be caught across a native contract.
    refused = attempt("call", GAS, "transfer", [ALICE.hash, VAULT.hash, 1, "throw"])
    chain.faults(refused, anywhere, saying="exception")


def search(chain: Twins) -> None:
    # More than one page of `findstorage`.
    values = [bytes([number]) * number for number in range(60)]
    chain.halts(b"".join(call(OUTER.hash, "put", b"row" + it[:1], it) for it in values), ALICE)
    for options in (
        FindOptions.NONE,
        FindOptions.KEYS_ONLY | FindOptions.REMOVE_PREFIX,
        FindOptions.KEYS_ONLY | FindOptions.BACKWARDS,
    ):
        chain.halts(listing(OUTER.hash, "find", b"row", int(options)), ALICE)
    find_values = listing(OUTER.hash, "find", b"row", int(FindOptions.VALUES_ONLY))
    chain.halts(find_values, ALICE, leaving=values)
    # Growing, shrinking and deleting each have their price.
    chain.halts(call(OUTER.hash, "put", b"row\x08", bytes(200)), ALICE)
    chain.halts(call(OUTER.hash, "put", b"row\x09", b"x"), ALICE)
    chain.halts(call(OUTER.hash, "delete", b"row\x0a"), ALICE)


def update(chain: Twins) -> None:
    chain.halts(call(UPDATED.hash, "put", b"total", b"\x2a"), ALICE)
    chain.faults(call(UPDATED.hash, "update", None, OUTER.manifest, None), ALICE, saying="name")
    chain.halts(call(UPDATED.hash, "update", None, UPDATED.manifest, "manifest alone"), ALICE)
    counter = Contract("counter", "updated")
    chain.halts(call(UPDATED.hash, "update", counter.nef, counter.manifest, None), ALICE)
    chain.halts(call(UPDATED.hash, "add", ALICE.hash, 1), ALICE, leaving=43)


def destroy(chain: Twins) -> None:
    chain.halts(call(DESTROYED.hash, "put", b"key", b"value"), ALICE)
    chain.halts(listing(MANAGEMENT, "getContractHashes"), ALICE)
    chain.halts(call(DESTROYED.hash, "destroy"), ALICE)
    chain.halts(listing(MANAGEMENT, "getContractHashes"), ALICE)
    chain.halts(call(POLICY, "isBlocked", DESTROYED.hash), ALICE, leaving=True)
    chain.faults(call(DESTROYED.hash, "get", b"key"), ALICE, saying="not found")
    chain.faults(DESTROYED.deploy(), ALICE, saying="blocked")


def share_a_block(chain: Twins) -> None:
    abort = ScriptBuilder().emit(OpCode.ABORT).to_array()
    aborted = chain.transaction(transfer(COIN.hash, CAROL, BOB.hash, 500) + abort, CAROL)
    paid = chain.transaction(transfer(COIN.hash, CAROL, BOB.hash, 200), CAROL)
    builder = ScriptBuilder().emit_syscall(Syscalls.SYSTEM_RUNTIME_GET_RANDOM)
    surroundings = builder.emit_syscall(Syscalls.SYSTEM_RUNTIME_GET_TIME).to_array()
    # A test invocation invents its time and chance, so these are left out of the estimate.
    curious = chain.transaction(call(COIN.hash, "balanceOf", BOB.hash), BOB)
    curious.script += surroundings
    curious.system_fee += ONE_GAS
    curious.network_fee += ONE_GAS
    chain.submit(chain.next_block([aborted, paid, sign(curious)]))

    chain.halts(call(LEDGER, "getBlock", chain.height), BOB)
    chain.halts(call(LEDGER, "getTransactionFromBlock", chain.height - 1, 1), BOB)
    chain.halts(call(LEDGER, "getTransactionSigners", paid.hash()), BOB)
    chain.halts(call(LEDGER, "getTransactionVMState", aborted.hash()), BOB, leaving=2)

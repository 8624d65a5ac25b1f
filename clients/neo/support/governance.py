"""The history's chapters on votes, rewards and the committee's powers."""

from collections.abc import Iterator
from contextlib import contextmanager

from neo3.network.payloads.verification import Signer, WitnessScope

from support.accounts import ALICE, ALICES_COMMITTEE, BOB, CAROL, COMMITTEE, VALIDATOR, Account
from support.deployed import OUTER
from support.differences import REGISTRATION_SURCHARGE
from support.scripts import (
    GAS,
    MANAGEMENT,
    NEO,
    NOTARY,
    ONE_GAS,
    ORACLE,
    POLICY,
    ROLES,
    TREASURY,
    Contract,
    call,
    listing,
    transfer,
)
from support.twins import Twins, sign

ORACLE_ROLE, CONFLICTS_ATTRIBUTE = 8, 0x21


def vote(chain: Twins, voter: Account, candidate: Account | None, accepted: bool = True) -> None:
    key = candidate.key if candidate else None
    chain.halts(call(NEO, "vote", voter.hash, key), voter, leaving=accepted)


@contextmanager
def without_rewards(chain: Twins, committee_afterwards: Account = COMMITTEE) -> Iterator[None]:
    """For a block that changes a member's votes, whose rewards neo-go 0.120.0 divides as before
    Gorgon."""
    chain.halts(call(NEO, "setGasPerBlock", 0), COMMITTEE)
    yield
    chain.mine(1)
    chain.halts(call(NEO, "setGasPerBlock", 5 * ONE_GAS), committee_afterwards)


def claim(chain: Twins, holder: Account) -> None:
    chain.halts(transfer(NEO, holder, holder.hash, 0), holder, leaving=True)


def register(chain: Twins, candidate: Account) -> None:
    chain.halts(call(NEO, "registerCandidate", candidate.key), candidate, leaving=True)


def register_by_payment(chain: Twins, candidate: Account) -> None:
    payment = transfer(GAS, candidate, NEO, 1_000 * ONE_GAS, candidate.key)
    tx = chain.transaction(payment, Signer(candidate.hash, WitnessScope.GLOBAL))
    tx.system_fee += REGISTRATION_SURCHARGE
    assert chain.send(sign(tx))["vmstate"] == "HALT"


def vote_and_claim(chain: Twins) -> None:
    vote(chain, BOB, ALICE, accepted=False)
    register_by_payment(chain, VALIDATOR)
    # To less than a test invocation may use.
    chain.halts(call(NEO, "setRegisterPrice", 50 * ONE_GAS), COMMITTEE)
    register(chain, ALICE)
    register(chain, CAROL)
    vote(chain, BOB, ALICE)
    with without_rewards(chain):
        vote(chain, CAROL, VALIDATOR)
    chain.mine(3)
    claim(chain, CAROL)
    # Turnout passes a fifth, so that votes decide the committee.
    with without_rewards(chain):
        vote(chain, COMMITTEE, VALIDATOR)
    chain.halts(call(NEO, "setGasPerBlock", 3 * ONE_GAS), COMMITTEE)
    chain.mine(3)
    for holder in (BOB, CAROL, COMMITTEE):
        claim(chain, holder)
    with without_rewards(chain):
        chain.halts(transfer(NEO, CAROL, BOB.hash, 999_999), CAROL, leaving=True)
    vote(chain, BOB, None)
    vote(chain, BOB, CAROL)
    chain.halts(call(NEO, "unregisterCandidate", CAROL.key), CAROL, leaving=True)
    chain.halts(call(NEO, "getAccountState", BOB.hash), BOB)
    chain.halts(listing(NEO, "getAllCandidates"), BOB)


def set_policy(chain: Twins) -> None:
    chain.faults(call(POLICY, "setFeePerByte", 1), ALICE, saying="committee")
    # In ten-thousandths, so that fees need rounding.
    chain.halts(call(POLICY, "setExecFeeFactor", 123_457), COMMITTEE)
    chain.has_fractional_fee_factor = True
    for script in (
        call(POLICY, "setFeePerByte", 1_234),
        call(POLICY, "setStoragePrice", 54_321),
        call(POLICY, "setAttributeFee", CONFLICTS_ATTRIBUTE, 777),
        call(POLICY, "setMaxValidUntilBlockIncrement", 500),
        call(POLICY, "setMillisecondsPerBlock", 2_000),
        call(POLICY, "setWhitelistFeeContract", OUTER.hash, "delete", 1, 5),
        call(MANAGEMENT, "setMinimumDeploymentFee", 7 * ONE_GAS),
        call(ORACLE, "setPrice", ONE_GAS),
        call(ROLES, "designateAsRole", ORACLE_ROLE, [BOB.key, CAROL.key]),
    ):
        chain.halts(script, COMMITTEE)
        chain.halts(call(OUTER.hash, "put", b"priced", bytes(chain.height)), ALICE)
    chain.halts(call(OUTER.hash, "delete", b"priced"), ALICE)
    chain.halts(Contract("probe", "cheaper").deploy(), ALICE)
    chain.halts(call(POLICY, "setExecFeeFactor", 120_000), COMMITTEE)
    chain.has_fractional_fee_factor = False
    deposit = [None, chain.height + 100]
    chain.halts(transfer(GAS, ALICE, NOTARY, 2 * ONE_GAS, deposit), ALICE, leaving=True)
    chain.halts(transfer(GAS, ALICE, TREASURY, ONE_GAS), ALICE, leaving=True)
    # Blocking an account withdraws its vote.
    chain.halts(call(POLICY, "blockAccount", BOB.hash), COMMITTEE, leaving=True)
    chain.halts(listing(POLICY, "getBlockedAccounts"), ALICE)
    chain.halts(call(POLICY, "unblockAccount", BOB.hash), COMMITTEE, leaving=True)


def elect(chain: Twins) -> None:
    """pila has no key of the new validator's, and must still seal valid blocks."""
    chain.halts(transfer(GAS, ALICE, ALICES_COMMITTEE.hash, 10 * ONE_GAS), ALICE, leaving=True)
    with without_rewards(chain, ALICES_COMMITTEE):
        vote(chain, COMMITTEE, ALICE)
    chain.mine(2)
    chain.halts(call(NEO, "getCommittee"), BOB, leaving=[ALICE.key.to_array()])
    chain.faults(call(POLICY, "setFeePerByte", 900), COMMITTEE, saying="committee")
    chain.halts(call(POLICY, "setFeePerByte", 900), ALICES_COMMITTEE)
    claim(chain, COMMITTEE)

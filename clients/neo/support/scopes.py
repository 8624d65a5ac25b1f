"""The history's chapter on witness scopes and rules."""

from neo3.network.payloads import verification as v
from neo3.network.payloads.verification import Signer, WitnessScope

from support.accounts import ALICE, BOB
from support.deployed import INNER, OUTER
from support.scripts import call
from support.twins import Twins


def ruled(allow: v.WitnessCondition, deny: v.WitnessCondition | None = None) -> Signer:
    rules = [v.WitnessRule(v.WitnessRuleAction.DENY, deny)] if deny is not None else []
    rules.append(v.WitnessRule(v.WitnessRuleAction.ALLOW, allow))
    return Signer(BOB.hash, WitnessScope.WITNESS_RULES, rules=rules)


def check_witnesses(chain: Twins) -> None:
    """Inner belongs to Alice's group, and outer to none."""
    places = [
        call(OUTER.hash, "witnessed", BOB.hash),
        call(INNER.hash, "witnessed", BOB.hash),
        call(OUTER.hash, "call", INNER.hash, "witnessed", [BOB.hash]),
        call(INNER.hash, "call", OUTER.hash, "witnessed", [BOB.hash]),
    ]
    push_4_and_pack = b"\x14\xc0"
    script = b"".join(reversed(places)) + push_4_and_pack
    entry, grouped = v.ConditionCalledByEntry(), v.ConditionGroup(ALICE.key)
    by_outer = v.ConditionCalledByContract(OUTER.hash)
    for signer, seen in [
        (Signer(BOB.hash, WitnessScope.NONE), [0, 0, 0, 0]),
        (Signer(BOB.hash, WitnessScope.CALLED_BY_ENTRY), [1, 1, 0, 0]),
        (Signer(BOB.hash, WitnessScope.GLOBAL), [1, 1, 1, 1]),
        (Signer(BOB.hash, WitnessScope.CUSTOM_CONTRACTS, [OUTER.hash]), [1, 0, 0, 1]),
        (Signer(BOB.hash, WitnessScope.CUSTOM_GROUPS, None, [ALICE.key]), [0, 1, 1, 0]),
        (ruled(v.ConditionCalledByGroup(ALICE.key)), [0, 0, 0, 1]),
        (ruled(v.ConditionAnd([grouped, entry])), [0, 1, 0, 0]),
        (ruled(v.ConditionOr([by_outer, v.ConditionScriptHash(OUTER.hash)])), [1, 0, 1, 1]),
        (ruled(v.ConditionNot(entry)), [0, 0, 1, 1]),
        (ruled(v.ConditionBool(True), deny=by_outer), [1, 1, 0, 1]),
    ]:
        chain.halts(script, ALICE, signer, leaving=seen)

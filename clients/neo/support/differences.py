"""Where neo-go 0.120.0 answers otherwise than the C# node, which pila follows."""

from base64 import b64decode

from support.rpc import Json

# neo-go prices NEO's `onNEP17Payment` at 2^15 units of 30 datoshi. In C# it is free.
REGISTRATION_SURCHARGE = 30 << 15

# The first byte of the keys under which NEO keeps what one vote for a member has earned.
REWARD_PER_VOTE = b"\x17"


def comparable(method: str, pila: Json, neo_go: Json) -> tuple[Json, Json]:
    """Turns neo-go's result into C#'s, and takes from both what is each node's own choice."""
    match method:
        case "invokescript" | "invokefunction":
            mend_execution(neo_go)
            forget_wording(pila, neo_go)
        case "getapplicationlog":
            for execution in neo_go["executions"]:
                # An extension of neo-go's.
                del execution["invocations"]
                mend_execution(execution)
            forget_wording(*pila["executions"], *neo_go["executions"])
        case "getrawtransaction" if isinstance(neo_go, dict):
            # Another.
            del neo_go["vmstate"]
        case "findstorage":
            forget_zero_rewards(pila, neo_go)
        case "getnep17balances":
            # neo-go's come in no fixed order.
            for result in (pila, neo_go):
                result["balance"].sort(key=lambda balance: balance["assethash"])
    return pila, neo_go


def mend_execution(execution: Json) -> None:
    if execution["exception"] is not None:
        # C# drops the events, and leaves no result. neo-go shows the faulting context's stack.
        execution["notifications"] = execution["stack"] = []
    events = [event["eventname"] for event in execution["notifications"]]
    if events == ["Transfer", "CandidateStateChanged", "Transfer"]:
        execution["gasconsumed"] = str(int(execution["gasconsumed"]) - REGISTRATION_SURCHARGE)


def forget_wording(*executions: Json) -> None:
    for execution in executions:
        execution["exception"] = execution["exception"] is not None


def forget_zero_rewards(*pages: Json) -> None:
    """neo-go 0.120.0 records a member's first reward a block later than Gorgon's rule does. The
    history makes that reward zero."""
    for page in pages:
        for entry in list(page["results"]):
            if entry["value"] == "" and b64decode(entry["key"]).startswith(REWARD_PER_VOTE):
                page["results"].remove(entry)
                page["next"] -= 1

from . import counter

initializes: counter
NAME: immutable(String[40])
MARKS: immutable(int8[2])


@deploy
def __init__(step: uint256):
    counter.__init__(step)
    NAME = "tally"
    MARKS = [-1, 2]


@external
def add() -> uint256:
    return counter.bump()

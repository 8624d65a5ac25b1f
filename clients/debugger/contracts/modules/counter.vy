count: uint256
STEP: immutable(uint256)


@deploy
def __init__(step: uint256):
    STEP = step


@internal
def bump() -> uint256:
    self.count += STEP
    return self.count

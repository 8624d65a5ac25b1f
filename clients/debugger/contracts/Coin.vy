balanceOf: public(HashMap[address, uint256])


@deploy
def __init__(supply: uint256):
    self.balanceOf[msg.sender] = supply


@internal
def _take(holder: address, amount: uint256):
    assert self.balanceOf[holder] >= amount, "too little"
    self.balanceOf[holder] -= amount


@external
def transfer(to: address, amount: uint256) -> bool:
    self._take(msg.sender, amount)
    self.balanceOf[to] += amount
    return True

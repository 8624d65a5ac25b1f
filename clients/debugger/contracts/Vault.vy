struct Lock:
    until: uint256
    holder: address


motto: String[40]
marks: DynArray[int16, 3]
pair: bytes4[2]
locks: HashMap[uint256, Lock]


@external
def fill():
    self.motto = "A motto that is longer than one slot"
    self.marks.append(-5)
    self.pair[1] = 0xc0ffee00
    self.locks[7].until = 9

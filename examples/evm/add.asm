; Adds 3 and 4, and returns the sum.
        PUSH1 3
        PUSH1 4
        ADD
        PUSH0
        MSTORE          ; only memory can be returned
        PUSH1 32
        PUSH0
        RETURN

; Returns 1 + 2 + ... + 10.
        PUSH0           ; sum
        PUSH1 10        ; sum n
again:  JUMPDEST
        SWAP1 DUP2 ADD  ; n sum+n
        SWAP1           ; sum n
        PUSH1 1
        SWAP1 SUB       ; sum n-1
        DUP1
        PUSH @again
        JUMPI
        POP
        PUSH0 MSTORE
        PUSH1 32 PUSH0 RETURN

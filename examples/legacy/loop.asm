; Gives 1 + 2 + ... + 10.
        PUSH0           ; sum
        PUSH10          ; sum n
again:  TUCK ADD        ; n sum+n
        SWAP DEC        ; sum n-1
        DUP JMPIF @again
        DROP

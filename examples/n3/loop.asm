; Gives 1 + 2 + ... + 10.
        INITSLOT 1 0    ; one local, for the sum
        PUSH0 STLOC0
        PUSH10          ; n
again:  DUP LDLOC0 ADD STLOC0
        DEC             ; n-1
        DUP JMPIF @again
        DROP LDLOC0

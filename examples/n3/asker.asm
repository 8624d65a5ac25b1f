; Asks the oracle for outside data, and stores the answer, or else the code of the failure.
ask:    INITSLOT 0 2                ; url, filter
        PUSH 100000000 PUSHNULL PUSH "answer" LDARG1 LDARG0 PUSH5 PACK
        PUSH15 PUSH "request" PUSH 0x588717117e0aa81072afab71d2dd89fe7c4b92fe
        SYSCALL System.Contract.Call
        DROP RET

answer: INITSLOT 0 4                ; url, user data, code, result
        SYSCALL System.Runtime.GetCallingScriptHash
        PUSH 0x588717117e0aa81072afab71d2dd89fe7c4b92fe EQUAL ASSERT
        LDARG3 LDARG2 JMPIFNOT @store
        DROP LDARG2
store:  PUSH "last" SYSCALL System.Storage.Local.Put
        RET

last:   PUSH "last" SYSCALL System.Storage.Local.Get
        RET

; Keeps a total, to which anyone who signs may add. counter.manifest.json has its methods and its event.
total:  PUSH "total" SYSCALL System.Storage.Local.Get
        DUP ISNULL JMPIFNOT @known
        DROP PUSH0
known:  CONVERT Integer
        RET

add:    INITSLOT 1 2                ; who, amount
        LDARG0 SYSCALL System.Runtime.CheckWitness ASSERT
        CALL @total LDARG1 ADD STLOC0
        LDLOC0 PUSH "total" SYSCALL System.Storage.Local.Put
        LDLOC0 LDARG0 PUSH2 PACK PUSH "Added" SYSCALL System.Runtime.Notify
        LDLOC0
        RET

; A token. Its entry point gets a function's name and an array; token.abi.json lists the functions.
        DUP PUSH "balanceOf" EQUAL JMPIF @balance_of
        DUP PUSH "transfer" EQUAL JMPIF @transfer
        PUSH "mint" EQUAL THROWIFNOT

        ; mint(to): the first caller gets all 1,000.
        PUSH "minted" CALL @get NOT THROWIFNOT
        PUSH1 PUSH "minted" CALL @put
        PUSH0 PICKITEM PUSH 1000 SWAP CALL @put
        PUSH1 RET

balance_of:
        DROP PUSH0 PICKITEM CALL @get RET

transfer:
        DROP UNPACK DROP                        ; amount, to, from
        DUP SYSCALL Neo.Runtime.CheckWitness THROWIFNOT
        PUSH2 PICK PUSH0 GTE THROWIFNOT
        DUP CALL @get PUSH3 PICK SUB            ; what the sender has left
        DUP PUSH0 GTE THROWIFNOT
        OVER CALL @put
        OVER CALL @get PUSH3 PICK ADD PUSH2 PICK CALL @put
        PUSH "transfer" PUSH4 PACK SYSCALL Neo.Runtime.Notify
        PUSH1 RET

get:    SYSCALL Neo.Storage.GetContext SYSCALL Neo.Storage.Get RET
put:    SYSCALL Neo.Storage.GetContext SYSCALL Neo.Storage.Put RET

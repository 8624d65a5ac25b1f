; A contract with one method. greeter.manifest.json says where it starts and what it takes.
greet:  PUSH "Hello, "      ; the argument is on the stack
        SWAP CAT
        CONVERT ByteString
        RET

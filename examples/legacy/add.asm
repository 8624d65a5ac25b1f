; Adds 3 and 4. What is left on the stack is the result.
        PUSH3
        PUSH4
        ADD

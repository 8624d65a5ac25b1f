; Only GAS ends this.
again:  JMP @again

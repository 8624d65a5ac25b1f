; Only gas ends this.
again:  JUMPDEST
        PUSH @again
        JUMP

package io.neow3j.devpack.constants;

import pila.Since;

@Since("3.16")
public enum NeoStandard {
    NEP_11,
    NEP_17,
    @Since("3.24")
    NEP_24,
    @Since("3.24")
    NEP_26,
    @Since("3.24")
    NEP_27,
    None;

    public String getStandard() {
        return this == None ? "" : name().replace('_', '-');
    }
}

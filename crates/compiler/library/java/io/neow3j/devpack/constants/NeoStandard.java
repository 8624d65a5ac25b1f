package io.neow3j.devpack.constants;

public enum NeoStandard {
    NEP_11,
    NEP_17,
    NEP_24,
    NEP_26,
    NEP_27,
    None
}

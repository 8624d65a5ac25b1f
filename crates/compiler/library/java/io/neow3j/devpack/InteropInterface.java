package io.neow3j.devpack;

/** Marks an InteropInterface item, which the ABI names as such. */
public interface InteropInterface {}

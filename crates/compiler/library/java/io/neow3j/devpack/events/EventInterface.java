package io.neow3j.devpack.events;

/** An event is a static field of one of these types, which is never constructed. */
public interface EventInterface {}

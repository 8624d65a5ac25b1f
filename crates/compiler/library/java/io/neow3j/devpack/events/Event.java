package io.neow3j.devpack.events;

public class Event implements EventInterface {
    public native void fire();
}

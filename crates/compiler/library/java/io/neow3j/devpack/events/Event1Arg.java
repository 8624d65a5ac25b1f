package io.neow3j.devpack.events;

public class Event1Arg<T1> implements EventInterface {
    public native void fire(T1 arg1);
}

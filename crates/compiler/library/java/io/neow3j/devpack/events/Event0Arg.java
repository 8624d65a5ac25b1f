package io.neow3j.devpack.events;

import pila.Before;

@Before("3.17.0")
public class Event0Arg extends Event {}

package pila;

/** The first series of releases, such as "3.18", that has a class or a member. */
public @interface Since {
    String value();
}

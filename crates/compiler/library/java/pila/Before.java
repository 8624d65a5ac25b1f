package pila;

/** Only releases before this one, such as "3.18.1", have a class or a member. */
public @interface Before {
    String value();

    /** A method's name in those releases. There it replaces the method of that name and parameters. */
    String name() default "";
}

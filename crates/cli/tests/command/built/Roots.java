package deep.down;

public class Roots {
    public static int outer(int number) {
        return inner(number);
    }

    static int inner(int number) {
        return (int) (number * 0.5);
    }
}

public class Loops {
    public static int twice(int count) {
        int sum = 0;
        for (int j = 0; j < count; j++) {
            sum += j;
        }
        for (int i = 10; i < 10 + count; i++) {
            sum += 2 * i;
        }
        return sum;
    }
}

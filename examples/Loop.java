public class Loop {
    public static int sumOfSquares(int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            sum += i * i;
        }
        return sum;
    }
}

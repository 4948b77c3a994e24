import java.util.Scanner;

public class Ferry {
    public static void main(String[] arguments) {
        Scanner in = new Scanner(System.in);
        int count = in.nextInt(), lane = in.nextInt(), crossings = 0, room = -1;
        while (count-- > 0) {
            int length = in.nextInt();
            if (length > room) {
                crossings++;
                room = lane;
            }
            room -= length + 1;
        }
        System.out.println(crossings);
    }
}

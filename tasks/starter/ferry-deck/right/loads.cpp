#include <cstdio>

int main() {
    int count, lane, crossings = 0, end = 0;
    std::scanf("%d %d", &count, &lane);
    for (int i = 0, length; i < count; i++) {
        std::scanf("%d", &length);
        if (i > 0 && end + 1 + length <= lane) {
            end += 1 + length;
        } else {
            crossings++;
            end = length;
        }
    }
    std::printf("%d\n", crossings);
}

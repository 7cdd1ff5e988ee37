#include <stdio.h>

int count(void);

static int total;

int main(void) {
    while (total < 3) total = count();
    printf("counted %d\n", total);
}

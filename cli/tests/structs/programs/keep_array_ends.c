/* Must stay whole: the end of one array is the start of the next. */
#include <stdio.h>

struct Two { int a[3]; int b[3]; };
static struct Two two;
static volatile long one = 1;
static int back(const int *end, long n) { return end[-n]; }
int main(void) {
  for (long i = 0; i < 3 * one; i++) { two.a[i] = i + 1; two.b[i] = 10 * i; }
  printf("%d %d\n", back(two.a + 3, one), back(two.b + 3, one));
}

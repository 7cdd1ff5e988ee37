/* Types that clang makes up for initialisers: bit-fields, tails of zeros, unions. */
#include <stdio.h>

struct Bits { unsigned a : 3, b : 14; int c : 9; char d; };
struct Point { char tag; int x; double w; };
struct Named { char name[24]; int history[20]; struct Point at; const char *note; };
union Either { long l; int i; };
static struct Bits bits = { 5, 9999, -100, 'd' }, many[3] = { { 1, 2, 3, 4 }, { 5, 6, 7, 8 } };
static struct Point path[40] = { { 'a', 1, 1.5 }, { 'b', 2, 2.5 } };
static struct Named named[2] = { { "first", { 1, 2 }, { 'p', 3, 4 }, "note" }, { { 'x' }, { 0 }, { 0 }, 0 } };
static int sparse[100] = { 1, 2, 3 }, dense[40] = { 1, 2, 3, 4, 5, 6, 7, 8, 9 };
static int grid[3][20] = { { 1 }, { 2, 3 } };
static union Either either = { .i = -2 };
static int add(struct Bits *p) { p->b += p->a; return p->b + p->c + p->d; }
static double norm(const struct Point *p) { return p->tag + p->x * p->w; }
int main(void) {
  struct Bits own = { 1, 2, -3, 4 };
  struct Point local[12] = { { 'c', 5, 6 } };
  struct Named copy = named[0];
  printf("%d %d %d\n", add(&bits), add(&own), either.i++);
  for (int i = 0; i < 3; i++) {
    printf("%d %g %g %g\n", add(&many[i]), norm(&path[i]), norm(local + i), norm(&named[i % 2].at));
    printf("%d %d %d %d %d\n", named[i % 2].name[i], copy.history[i], sparse[i * 2]++, dense[i * 4]++, grid[i][i]++);
  }
  puts(copy.note);
}

/* Pointers that start in an array field and move by amounts that nothing bounds. */
#include <stdio.h>

struct Header { char magic[4]; int length; };
struct Matrix { float right[2], up[2]; };
struct Vertex { float position[3], weight; };
struct Palette { int count; int entry[1]; };
struct Ring { int items[4]; int count; };
static volatile long four = 4;
static int bytes(struct Header *h) {
  unsigned char *p = (unsigned char *)h;
  int total = 0;
  for (unsigned i = 0; i < sizeof *h; i++) total += p[i];
  return total;
}
static float sum(const float *p, int n) { float s = 0; while (n--) s += *p++; return s; }
static float strided(const float *p, int n) { float s = 0; while (n--) s += p[4 * n]; return s; }
static int last(struct Palette *p) { return p->entry[p->count - 1]; }
static void fill(struct Palette *p, int n) { p->count = n; while (n--) p->entry[n] = n; }
int main(void) {
  struct Header header = { { 1, 1, 1, 1 }, 38 };
  struct Matrix matrix = { { 1, 2 }, { 3, 36 } };
  struct Vertex vertices[2] = { { { 1, 2, 3 }, 4 }, { { 5, 6, 7 }, 8 } };
  struct { struct Palette head; int more[3]; } nested = { { 4, { 1 } }, { 2, 3, 42 } };
  union { struct Palette palette; char room[1024]; } roomy;
  struct Ring rings[2] = { { { 1, 2, 3, 4 }, 5 } };
  int *end = rings[0].items + four;
  fill(&roomy.palette, 200);
  printf("%d %g %g\n", bytes((struct Header *)&header.magic), sum(matrix.right, 4), strided(vertices[0].position, 2));
  printf("%d %d %d\n", last(&nested.head), roomy.palette.entry[10 * four], end[-2]);
}

/* Whole arrays, parts of structs, overlap, and memory that is not split. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct P { short x; long y; char tag[3]; };
struct Row { int a, b, c, d; };
struct Table { int count; struct P items[6]; long double scale; };
static struct P big[5000], other[5000];
int main(void) {
  struct Table t, u;
  struct Row r = { 1, 2, 3, 4 };
  memset(&t, 1, sizeof t);
  t.scale = 2.5;
  for (int i = 0; i < 5000; i++) { big[i].x = i; big[i].y = -i; big[i].tag[i % 3] = i; }
  memcpy(other, big, sizeof big);
  memmove(other + 1, other, 4000 * sizeof *other);
  memset(big + 10, 0, 20 * sizeof *big);
  memcpy(&t.items[1], &other[4000], 3 * sizeof *other);
  u = t;
  memmove(&r.b, &r.a, 3 * sizeof r.a);
  memset((char *)&r + 6, 0x7f, 4);
  struct Table *heap = malloc(sizeof *heap);
  *heap = u; heap->items[2].y *= 2; t = *heap;
  printf("%x %x %x %x %d %d %d\n", r.a, r.b, r.c, r.d, big[9].x, big[29].x, big[30].x);
  for (int i = 0; i < 6; i++) printf("%d %ld %d %Lg\n", t.items[i].x, t.items[i].y, t.items[i].tag[0], t.scale);
}

/* Pointers, byval and sret through direct and mutual recursion. */
#include <stdio.h>

struct Acc { long sum; int depth; char tag; };
struct Big { long a, b, c; char name[6]; };
static void odd(struct Acc *a, int n);
static void even(struct Acc *a, int n) { a->sum += n; if (n) odd(a, n - 1); }
static void odd(struct Acc *a, int n) {
  struct Acc inner = *a;
  inner.depth++;
  if (n) even(n % 4 == 1 ? &inner : a, n - 1);
  a->sum += inner.sum; a->depth = inner.depth;
}
static struct Big fib(struct Big v, int n) {
  if (!n) return v;
  long next = v.a + v.b;
  v.a = v.b; v.b = next; v.name[n % 5]++;
  return fib(v, n - 1);
}
int main(void) {
  struct Acc a = { 1, 0, 'x' };
  struct Big start = { 0, 1, 7, "aaaaa" };
  even(&a, 12);
  struct Big end = fib(start, 23);
  printf("%ld %d %c %ld %ld %ld", a.sum, a.depth, a.tag, start.b, end.b, end.c);
  for (int i = 0; i < 5; i++) printf(" %c%c", start.name[i], end.name[i]);
}

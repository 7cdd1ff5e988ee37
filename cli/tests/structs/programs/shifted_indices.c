/* Optimisers fold the constant in a[i - 4] into the field's offset. */
#include <stdio.h>

struct Halves { int low[4]; int high[4]; };
struct Stack { int top; int items[8]; };
struct Flags { char first[2]; char second; };
struct Ring { int items[4]; int count; };
static struct Ring rings[3];
static struct Halves halves;
static struct Stack stack;
static struct Flags flags;
static volatile long four = 4, yes = 1;
static int pop(struct Stack *s) { return s->items[(long)s->top-- - 1]; }
int main(void) {
  for (long i = 0; i < four; i++) { halves.low[i] = i; halves.high[i] = 10 + i; stack.items[stack.top++] = i * i; }
  for (long i = four; i < 2 * four; i++) printf("%d %d\n", halves.high[i - 4], pop(&stack));
  for (long i = 0; i < 3 * four; i++) rings[i / 4].items[i % 4] = i;
  for (long i = 2 * yes; i < four + 2; i++) printf("%d\n", rings[yes].items[i - 2]);
  flags.first[yes] = 3; flags.first[!yes] = 4; flags.second = 5 * yes;
  printf("%d\n", *(yes ? &flags.second : &flags.first[0]));
}

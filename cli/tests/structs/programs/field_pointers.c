/* Pointers to fields and elements, which walk and meet other pointers. */
#include <stdio.h>

struct P { int x, y; };
struct Shape { int id; struct P corners[4]; char name[8]; int weights[3]; };
struct Scene { struct Shape shapes[2]; int bias[5]; };
static struct Scene scene;
static _Thread_local struct P cursor = { 1, 2 }, trail[3];
static void bump(int *n) { ++*n; }
static int sum(const int *p, int n) { int s = 0; while (n--) s += *p++; return s; }
static void label(char *to, const char *from) { while ((*to++ = *from++)) {} }
static int area(const struct P *p, int n) { int s = 0; for (; n--; p++) s += p->x * p->y; return s; }
static void swap(struct P *a, struct P *b) { struct P t = *a; *a = *b; *b = t; }
int main(int argc, char **argv) {
  int plain = 0, list[2] = { 4, 5 };
  struct P lone = { 8, 9 }, sized[argc + 2], *last = 0;
  struct Shape own = { 0 };
  for (int i = 0; i < 8; i++) {
    struct Shape *s = &scene.shapes[i / 4];
    last = &s->corners[i % 4];
    last->x = i; last->y = i + 1;
    bump(&s->weights[i % 3]); bump(&scene.bias[i % 5]); bump(&plain); bump(i & 1 ? &lone.x : &cursor.y);
    sized[i % 3] = trail[i % 3] = *last;
  }
  label(own.name, "own"); label(scene.shapes[1].name, own.name);
  swap(last, &lone); swap(&cursor, &sized[1]);
  printf("%d %d %d %d\n", sum(scene.shapes[1].weights, 3), sum(scene.bias, 5), sum(list, 2), plain);
  printf("%d %d %d %d\n", area(scene.shapes[1].corners, 4), area(sized, 3), area(trail, 3), area(&lone, 1));
  printf("%c %d\n", scene.shapes[1].name[2], cursor.x);
}

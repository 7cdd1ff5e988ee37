/* Pointers to fields and elements, which step within proved bounds and meet other pointers. */
#include <stdio.h>

struct P { int x, y; };
struct Shape { int id; struct P corners[4]; char name[8]; int weights[3]; };
struct Scene { struct Shape shapes[2]; int bias[5]; };
static struct Scene scene;
static _Thread_local struct P cursor = { 1, 2 }, trail[3];
static void bump(int *n) { ++*n; }
static int sum(const int *p) { int s = 0; for (int i = 0; i < 3; i++) s += p[i]; return s; }
static void label(char *to, const char *from) { for (int i = 3; i >= 0; i--) to[i] = from[i]; }
static int corners(const struct P *p) { int s = 0; for (int i = 0; i < 4; i++) s += p[i].x * p[i].y; return s; }
static int area(const struct P *p, int n) { int s = 0; for (; n--; p++) s += p->x * p->y; return s; }
static void swap(struct P *a, struct P *b) { struct P t = *a; *a = *b; *b = t; }
int main(int argc, char **argv) {
  int plain = 0, list[3] = { 4, 5, 6 };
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
  printf("%d %d %d %d\n", sum(scene.shapes[1].weights), sum(scene.bias + 2), sum(list), plain);
  printf("%d %d %d %d\n", corners(scene.shapes[1].corners), area(sized, 3), area(trail, 3), area(&lone, 1));
  printf("%c %d\n", scene.shapes[1].name[2], cursor.x);
}

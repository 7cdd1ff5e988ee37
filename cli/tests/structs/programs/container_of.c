/* The enclosing struct is known, so the step back is to a known field. */
#include <stdio.h>
#include <stddef.h>

#define container_of(p, T, member) ((T *)((char *)(p) - offsetof(T, member)))
struct Link { int rank; short flags; };
struct Task { long id; struct Link link; double load; };
static struct Task tasks[3];
static double weigh(struct Link *link) {
  struct Task *task = container_of(link, struct Task, link);
  return task->id * link->rank + task->load;
}
int main(void) {
  struct Task own = { 7, { 3, 1 }, 0.5 };
  for (int i = 0; i < 3; i++) { tasks[i] = own; tasks[i].id += i; }
  for (int i = 0; i < 3; i++) printf("%g %g\n", weigh(&own.link), weigh(&tasks[i].link));
}

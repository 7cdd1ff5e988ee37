/* Must stay whole: the enclosing struct depends on the caller. */
#include <stdio.h>
#include <stddef.h>

#define container_of(p, T, member) ((T *)((char *)(p) - offsetof(T, member)))
struct Link { int kind; int index; };
struct Small { int id; struct Link link; };
struct Large { long id, more; struct Link link; };
struct Pool { long id; struct Link links[3]; long last; };
static long id_of(struct Link *link) {
  return link->kind ? container_of(link, struct Large, link)->id : container_of(link, struct Small, link)->id;
}
static long pool_of(struct Link *link) {
  struct Pool *pool = container_of(link - link->index, struct Pool, links);
  return pool->id + pool->last;
}
int main(void) {
  struct Small s = { 5, { 0, 0 } };
  struct Large l = { 60, 1, { 1, 0 } };
  struct Pool p = { 700, { { 0, 0 }, { 0, 1 }, { 0, 2 } }, 8000 };
  for (int i = 0; i < 3; i++) printf("%ld %ld %ld\n", id_of(&s.link), id_of(&l.link), pool_of(&p.links[i]));
}

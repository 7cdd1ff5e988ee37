/* A union's other member lives in the padding of the member that gives its type. */
#include <stdio.h>
#include <string.h>

struct Loose { char c; int n; };
union U { struct Loose loose; int words[2]; };
static union U saved;
static union U pass(union U u) { u.words[1]++; return u; }
int main(void) {
  union U u;
  u.words[0] = 0x11223344; u.words[1] = 5;
  saved = pass(u);
  printf("%x %d %d\n", saved.words[0], saved.loose.n, saved.loose.c);
  struct Loose loose;
  unsigned char bytes[sizeof loose];
  memset(&loose, 0xAB, sizeof loose);
  loose.c = 1;
  memcpy(bytes, &loose, sizeof loose);
  for (unsigned i = 0; i < sizeof loose; i++) printf("%x ", bytes[i]);
}

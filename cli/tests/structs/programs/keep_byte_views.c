/* Must stay whole: each is read across fields through a pointer to its first. */
#include <stdio.h>

struct Text { char head[4]; int n; char tail[4]; };
struct Pair { int a[2]; int b[2]; };
struct Mixed { int a[2]; int b; };
struct Three { int a, b, c; };
union Vec { struct { float xy[2]; float z; } parts; float all[3]; };
static struct Text text = { "abc", 77, "xyz" };
static struct Pair pair = { { 1, 2 }, { 3, 4 } };
static union Vec shared;
static volatile int three = 3, one = 1;
#define BYTES(name) static unsigned name(const void *p, int n) { \
  unsigned h = 0; for (int i = 0; i < n; i++) h = h * 31 + ((const unsigned char *)p)[i]; return h; }
BYTES(of_global) BYTES(of_local)
static unsigned walk(const char *p, int n) { unsigned h = 0; while (n--) h = h * 7 + *p++; return h; }
static int words(const int *p, int n) { int s = 0; for (int i = 0; i < n; i++) s = s * 10 + p[i]; return s; }
static int fields(const int *p, int n) { int s = 0; while (n--) s = s * 10 + *p++; return s; }
int main(void) {
  struct Text local = { "def", 88, "uvw" }, walked = local;
  struct Three t = { 1, 2, 3 };
  union Vec v;
  text.n++; pair.b[one]++; local.n += one; walked.n += one; t.c += one;
  v.parts.xy[one] = shared.parts.xy[one] = 2; v.parts.z = shared.parts.z = three;
  printf("%u %u %u\n", of_global(&text, three * 4), of_local(&local, three * 4), walk((char *)&walked, three * 4));
  printf("%d %d\n", words((int *)&pair, three + 1), fields(&t.a, three));
  printf("%g %g\n", v.all[three - 1], shared.all[three - 1]);
}

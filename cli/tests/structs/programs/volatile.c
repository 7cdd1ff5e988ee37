/* Volatile fields, and copies of volatile structs. */
#include <stdio.h>

struct Device { volatile int status; char mode; volatile long count[3]; };
static volatile struct Device device = { 1, 2, { 3, 4, 5 } };
static void poke(volatile struct Device *d, int i) { d->count[i] += d->status++; }
int main(void) {
  struct Device copy = device;
  for (int i = 0; i < 3; i++) poke(i == 1 ? &copy : &device, i);
  printf("%d %ld %ld\n", device.status, device.count[2], copy.count[1]);
  device = copy;
  printf("%d %d %ld\n", device.status, device.mode, device.count[2]);
}

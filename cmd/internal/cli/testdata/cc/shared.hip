// One value is hinted to two registers, and is also used without a hint.
#include "common.h"

KERNEL shared(volatile int *p) {
  int x = p[LANE];
  int a = VGPR(x, 10), b = VGPR(x, 20);
  p[100] = a;
  p[101] = b;
  p[102] = VGPR(p[103], 10);
  p[104] = x;
}

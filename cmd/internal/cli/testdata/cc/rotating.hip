// Three values move down a window of registers on each trip.
#include "common.h"

KERNEL rotating(const float *in, float *out, uint n) {
  float a = 0, b = 1, c = 2;
#pragma nounroll
  for (uint i = 0; i < n; i++) {
    out[i * 64 + LANE] = a * b + c;
    a = VGPR(b, 40);
    b = VGPR(c, 41);
    c = VGPR(in[i * 64 + LANE], 42);
  }
}

// Four loads take turns in one tuple, though llc would rather issue them together.
// A value from outside the loop borrows the first of those registers in between.
#include "common.h"

KERNEL reuse(const f32x4 *__restrict in, f32x4 *__restrict out, float scale, uint n) {
  f32x4 sum = 0;
#pragma nounroll
  for (uint i = 0; i < n; i++) {
#pragma unroll
    for (int j = 0; j < 4; j++) {
      f32x4 x = VGPR(in[(4 * i + j) * 64 + LANE], 40);
      sum += x * x;
    }
    sum *= VGPR(scale, 40);
  }
  out[LANE] = sum;
}

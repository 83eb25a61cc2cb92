// Only some trips update the accumulator, and only some lanes the count.
#include "common.h"

KERNEL conditional(const f16x4 *in, f32x16 *out, uint *counts, uint steps, uint mask) {
  f32x16 acc = out[LANE];
  uint count = VGPR(0u, 30);
#pragma nounroll
  for (uint k = 0; k < steps; k++) {
    f16x4 a = in[k * 64 + LANE];
    if (mask >> (k & 31) & 1) acc = AGPR(MFMA(a, a, acc), 32);
    if (a.x > 0) {
      counts[k] = count;
      count = VGPR(count + 1, 30);
    }
  }
  out[LANE] = acc;
  counts[LANE] = count;
}

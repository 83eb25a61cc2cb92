// The accumulators start afresh on each trip of the outer loop.
#include "common.h"

KERNEL nested(const f16x4 *in, f32x16 *out, uint tiles, uint steps) {
#pragma nounroll
  for (uint t = 0; t < tiles; t++) {
    f32x16 hinted = AGPR(f32x16(0), 0), bare = 0;
#pragma nounroll
    for (uint k = 0; k < steps; k++) {
      f16x4 a = VGPR(in[(t * steps + k) * 64 + LANE], 20);
      hinted = AGPR(MFMA(a, a, hinted), 0);
      bare = AGPR(MFMA(a, a, bare), 16);
    }
    out[t * 128 + LANE] = hinted;
    out[t * 128 + 64 + LANE] = bare;
  }
}

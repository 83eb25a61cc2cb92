// An MFMA without a hint reads a hinted accumulator that is still needed.
#include "common.h"

KERNEL mixed(const f16x4 *in, f32x16 *out) {
  f16x4 a = in[LANE], b = in[64 + LANE];
  f32x16 base = AGPR(MFMA(a, a, f32x16(0)), 0);
  out[LANE] = MFMA(a, b, base);
  out[64 + LANE] = MFMA(b, b, base);
  out[128 + LANE] = base;
}

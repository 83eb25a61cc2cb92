// Empty assembly chooses the bank of each accumulator.
typedef float f16 __attribute__((ext_vector_type(16)));
typedef _Float16 h4 __attribute__((ext_vector_type(4)));
extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256))) void k(const h4 *A, f16 *C, unsigned n) {
  unsigned t = __builtin_amdgcn_workitem_id_x();
  f16 c[12] = {};
#pragma nounroll
  for (unsigned k = 0; k < n; k++) {
    h4 a = A[k * 64 + t];
#pragma unroll
    for (int i = 0; i < 12; i++) {
      c[i] = __builtin_amdgcn_mfma_f32_32x32x8f16(a, A[k * 64 + t + i * n], c[i], 0, 0, 0);
      asm("" : "+a"(c[i]));
    }
  }
#pragma unroll
  for (int i = 0; i < 12; i++) C[t + 64 * i] = c[i];
}

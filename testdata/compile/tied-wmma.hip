// Empty assembly names 320 VGPRs of accumulators, more than real assembly could.
typedef _Float16 h16 __attribute__((ext_vector_type(16)));
typedef float f8 __attribute__((ext_vector_type(8)));
extern "C" __attribute__((global, amdgpu_flat_work_group_size(128, 128))) void k(const h16 *A, f8 *C, int n) {
  unsigned t = __builtin_amdgcn_workitem_id_x();
  f8 c[40] = {};
#pragma nounroll
  for (int k = 0; k < n; k++) {
    h16 a = A[t + 32 * k];
#pragma unroll
    for (int i = 0; i < 40; i++) {
      c[i] = __builtin_amdgcn_wmma_f32_16x16x32_f16(0, a, 0, A[t + 32 * (k + i + 1)], 0, c[i], 0, 0);
      asm("" : "+v"(c[i]));
    }
  }
#pragma unroll
  for (int i = 0; i < 40; i++) C[t + 128 * i] = c[i];
}

typedef unsigned uint;
typedef _Float16 f16x4 __attribute__((ext_vector_type(4)));
typedef float f32x4 __attribute__((ext_vector_type(4)));
typedef float f32x16 __attribute__((ext_vector_type(16)));

#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(64, 64))) void
#define LANE __builtin_amdgcn_workitem_id_x()
#define VGPR __builtin_amdgcn_sched_vgpr
#define SGPR __builtin_amdgcn_sched_sgpr
#define AGPR __builtin_amdgcn_sched_agpr
#define MFMA(a, b, c) __builtin_amdgcn_mfma_f32_32x32x8f16(a, b, c, 0, 0, 0)

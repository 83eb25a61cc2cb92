# A toolchain file that builds HIP with clang 22 and Debian 12's packages, without ROCm or a GPU:
#   sudo apt-get install cmake make clang-22 clang-tools-22 lld-22 libclang-rt-22-dev libamdhip64-dev rocm-device-libs
set(CMAKE_HIP_COMPILER clang++-22)
set(CMAKE_HIP_COMPILER_ROCM_ROOT "${CMAKE_CURRENT_LIST_DIR}")

# That HIP is 5.2, which uses names that clang 22 no longer has.
file(GLOB device_libraries /usr/lib/*/amdgcn/bitcode)
set(CMAKE_HIP_FLAGS_INIT "--rocm-path=/usr --rocm-device-lib-path=${device_libraries} -mcode-object-version=5 \
-D__HIP_PLATFORM_AMD__ -D__AMDGCN_WAVEFRONT_SIZE=64 -D__llvm_amdgcn_rcp_f16= -D__llvm_amdgcn_rcp_2f16=")

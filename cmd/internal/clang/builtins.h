// The hint builtins, for a clang that lacks them. They are functions that nothing
// defines: mirra rewrites each call before the optimizer runs.
#pragma clang system_header
#line 5 "<mirra builtins>"

#define __MIRRA__ 1

// __builtin_classify_type gives 1 to 4 for integers, 8 for floating point, 18 for
// _BitInt and 19 for vectors.
#define __mirra_is_integer(k) (((k) >= 1 && (k) <= 4) || (k) == 18)
#define __mirra_is_value(k) (__mirra_is_integer(k) || (k) == 8 || (k) == 19)

#ifdef __cplusplus

#ifdef __HIP__
#define __mirra_anywhere __attribute__((host, device))
#else
#define __mirra_anywhere
#endif

// Not macros, which would split an argument such as layout<1, 2>::reg at its comma.
#define __mirra_declare(name, last)                                                        \
  template <class __T, class __N>                                                          \
  __mirra_anywhere __T name(__T __value, __N __reg, bool __strict = true)                  \
      __attribute__((nothrow,                                                              \
        diagnose_if(!__mirra_is_value(__builtin_classify_type(__value)) || __is_scoped_enum(__T), \
                    #name " takes an arithmetic scalar or a vector", "error"),             \
        diagnose_if(!__mirra_is_integer(__builtin_classify_type(__reg)) || __is_scoped_enum(__N) || \
                        !__builtin_constant_p(__reg),                                      \
                    "the register number of " #name " must be a constant integer", "error"), \
        diagnose_if((long long)__reg < 0 || (long long)__reg > last,                       \
                    "the register number of " #name " is outside the valid range [0, " #last "]", "error"), \
        diagnose_if(!__builtin_constant_p(__strict),                                       \
                    "the strictness of " #name " must be a constant", "error")));

extern "C++" {
__mirra_declare(__builtin_amdgcn_sched_vgpr, 1023)
__mirra_declare(__builtin_amdgcn_sched_sgpr, 105)
__mirra_declare(__builtin_amdgcn_sched_agpr, 255)
}

#else

#define __mirra_hint(name, last, value, reg, strict) __extension__({                       \
  __auto_type __mirra_value = (value);                                                     \
  _Static_assert(__mirra_is_value(__builtin_classify_type(__mirra_value)),                 \
                 #name " takes an arithmetic scalar or a vector");                         \
  _Static_assert(__mirra_is_integer(__builtin_classify_type(reg)) && __builtin_constant_p(reg), \
                 "the register number of " #name " must be a constant integer");           \
  _Static_assert((reg) >= 0 && (reg) <= last,                                              \
                 "the register number of " #name " is outside the valid range [0, " #last "]"); \
  enum { __mirra_reg = (reg), __mirra_strict = !!(strict) };                               \
  __attribute__((overloadable, nothrow))                                                   \
  __typeof_unqual__(__mirra_value) name(__typeof_unqual__(__mirra_value), int, int);       \
  name(__mirra_value, __mirra_reg, __mirra_strict);                                        \
})

#define __mirra_with2(name, last, value, reg) __mirra_hint(name, last, value, reg, 1)
#define __mirra_miscount(name, ...) \
  __extension__({ _Static_assert(0, #name " takes two or three arguments"); 0; })
#define __mirra_seventh(a, b, c, d, e, f, g, ...) g
#define __mirra_call(name, last, ...)                                                      \
  __mirra_seventh(__VA_ARGS__, __mirra_miscount, __mirra_miscount, __mirra_miscount,       \
                  __mirra_hint, __mirra_with2, __mirra_miscount, )(name, last, __VA_ARGS__)

#define __builtin_amdgcn_sched_vgpr(...) __mirra_call(__builtin_amdgcn_sched_vgpr, 1023, __VA_ARGS__)
#define __builtin_amdgcn_sched_sgpr(...) __mirra_call(__builtin_amdgcn_sched_sgpr, 105, __VA_ARGS__)
#define __builtin_amdgcn_sched_agpr(...) __mirra_call(__builtin_amdgcn_sched_agpr, 255, __VA_ARGS__)

#endif

// The hint builtins, for a clang that lacks them. On a scalar or a vector they are
// functions that nothing defines: mirra rewrites each call before the optimizer runs.
// Any other value is cut into pieces, which are hinted one by one.
//
// mirra sets __mirra_host for the host's pass, and __mirra_patch for -rules=patch.
#pragma clang system_header
#line 8 "<mirra builtins>"

#define __MIRRA__ 1

// __builtin_classify_type gives 1 to 4 for integers, 5 for pointers, 8 for floating
// point, 18 for _BitInt and 19 for vectors.
#define __mirra_is_integer(k) (((k) >= 1 && (k) <= 4) || (k) == 18)
#define __mirra_is_number(k) (__mirra_is_integer(k) || (k) == 8 || (k) == 19)
#define __mirra_is_pointer(k) ((k) == 5)

#define __mirra_widest_tuple 128 // bytes

// A value's pieces are as wide as its alignment, which is that of the widest vector in
// it. So no vector is cut, and a field that nothing reads takes no register.
#define __mirra_dwords(bytes) (((bytes) + 3) / 4)
#define __mirra_piece_bytes(type) (__alignof__(type) < __mirra_widest_tuple ? __alignof__(type) : __mirra_widest_tuple)

// __mirra_piece_of declares __mirra_piece as the type of the pieces of v.
#define __mirra_piece_of(v)                                                                                        \
  typedef unsigned __mirra_tuple                                                                                   \
      __attribute__((ext_vector_type(__mirra_dwords(__mirra_piece_bytes(__typeof__(v))))));                        \
  typedef __typeof__(__builtin_choose_expr(sizeof(v) == 1, (unsigned char)0,                                       \
                     __builtin_choose_expr(sizeof(v) == 2, (unsigned short)0,                                      \
                     __builtin_choose_expr(sizeof(__mirra_tuple) == 4, 0u, (__mirra_tuple)0)))) __mirra_piece

// __mirra_cut declares __mirra_pieces as a copy of the variable v, and __mirra_join copies it back.
#define __mirra_cut(piece, v)                                                                                      \
  enum { __mirra_count = (sizeof(v) + sizeof(piece) - 1) / sizeof(piece) };                                        \
  piece __mirra_pieces[__mirra_count];                                                                             \
  __builtin_memcpy(__mirra_pieces, __builtin_addressof(v), sizeof(v))
#define __mirra_join(v) __builtin_memcpy(__builtin_addressof(v), __mirra_pieces, sizeof(v))

// __mirra_hint_piece hints piece i of a value whose first register is reg.
#define __mirra_hint_piece(name, pieces, i, reg, strict)                                                           \
  pieces[i] = name(pieces[i], reg + i * (int)__mirra_dwords(sizeof(pieces[0])), strict)

// What clang can check of the arguments __reg and __strict. mirra checks the rest
// once the optimizer has made them constants.
#define __mirra_checks(name, last)                                                                                 \
  diagnose_if(__reg < 0 || __reg > last,                                                                           \
              "the register number of " #name " is outside the valid range [0, " #last "]", "error"),              \
  diagnose_if(__mirra_patch && !__builtin_constant_p(__reg),                                                       \
              "the register number of " #name " must be a constant integer", "error"),                             \
  diagnose_if(__mirra_patch && !__builtin_constant_p(__strict),                                                    \
              "the strictness of " #name " must be a constant", "error")

#ifdef __cplusplus

#ifdef __HIP__
#define __mirra_anywhere __attribute__((host, device))
#define __mirra_flat_pointers 1
#else
#define __mirra_anywhere
#define __mirra_flat_pointers 0
#endif

// Without debug information of its own, inlined code takes the place of its call.
#define __mirra_inline __mirra_anywhere __attribute__((always_inline, nodebug)) inline

#if __mirra_host
#define __mirra_body { return __value; }
#define __mirra_primitive __mirra_inline
#else
#define __mirra_body ;
#define __mirra_primitive __mirra_anywhere
#endif

extern "C++" {

template <bool, class __T> struct __mirra_if {};
template <class __T> struct __mirra_if<true, __T> { typedef __T __type; };

template <class __T, __T...> struct __mirra_indices {};

template <class __T> struct __mirra_traits {
  enum {
    __number = __mirra_is_number(__builtin_classify_type(*(__T *)0)) && !__is_scoped_enum(__T),
    // A type without linkage, as an enumeration may be, cannot name an undefined function.
    __direct = __mirra_patch || __is_same(__T, void *) ||
               (__number && !__is_enum(__T) && sizeof(__T) <= __mirra_widest_tuple),
    __flat_pointer = !__direct && __mirra_flat_pointers && __is_pointer(__T) && sizeof(__T) == sizeof(void *),
    __in_pieces = !__direct && !__flat_pointer,
    // Not __is_trivially_copyable: some of HIP's vector types write their own assignment.
    __copyable = __is_trivially_constructible(__T, __T) || __is_trivially_copyable(__T),
  };
  typedef void *__address;
};

// __mirra_when spells the result of an overload that exists only for some types __T.
#define __mirra_when(trait) typename __mirra_if<__mirra_traits<__T>::trait, __T>::__type

// What a hint on an array returns, since no function can return an array.
template <class __T, __SIZE_TYPE__ __N> struct __attribute__((may_alias)) __mirra_array {
  __T __elements[__N];
  __mirra_inline __T &operator[](__SIZE_TYPE__ __i) { return __elements[__i]; }
  __mirra_inline const __T &operator[](__SIZE_TYPE__ __i) const { return __elements[__i]; }
};

// These are functions, not macros, which would split layout<1, 2>::reg at its comma.
// Those with bodies are in a namespace, so that their symbols differ from the builtins'.
#define __mirra_declare(name, last)                                                                                \
  template <class __T>                                                                                             \
  __attribute__((nothrow)) __mirra_primitive __mirra_when(__direct)                                                \
  name(__T __value, long __reg, bool __strict = true)                                                              \
      __attribute__((__mirra_checks(name, last),                                                                   \
        diagnose_if(__mirra_patch && !__mirra_traits<__T>::__number,                                               \
                    #name " takes an arithmetic scalar or a vector", "error"))) __mirra_body                       \
                                                                                                                   \
  inline namespace __mirra {                                                                                       \
  template <class __T, class __N>                                                                                  \
  __mirra_anywhere typename __mirra_if<__is_floating_point(__N), __T>::__type                                      \
  name(__T, __N, bool = true)                                                                                      \
      __attribute__((unavailable("the register number of " #name " must be a constant integer")));                 \
                                                                                                                   \
  template <class __T>                                                                                             \
  __mirra_inline __mirra_when(__flat_pointer)                                                                      \
  name(__T __value, long __reg, bool __strict = true) __attribute__((__mirra_checks(name, last))) {                \
    return (__T)::name((typename __mirra_traits<__T>::__address)__value, __reg, __strict);                         \
  }                                                                                                                \
                                                                                                                   \
  template <class __P, int... __I>                                                                                 \
  __mirra_inline void __each##name(__mirra_indices<int, __I...>, __P *__pieces, long __reg, bool __strict) {       \
    ((__mirra_hint_piece(::name, __pieces, __I, __reg, __strict)), ...);                                           \
  }                                                                                                                \
                                                                                                                   \
  template <class __T>                                                                                             \
  __mirra_inline __mirra_when(__in_pieces)                                                                         \
  name(__T __value, long __reg, bool __strict = true)                                                              \
      __attribute__((__mirra_checks(name, last),                                                                   \
        diagnose_if(!__mirra_traits<__T>::__copyable, #name " takes a trivially copyable type", "error"))) {       \
    __mirra_piece_of(__value);                                                                                     \
    __mirra_cut(__mirra_piece, __value);                                                                           \
    __each##name(__make_integer_seq<__mirra_indices, int, __mirra_count>(), __mirra_pieces, __reg, __strict);      \
    __mirra_join(__value);                                                                                         \
    return __value;                                                                                                \
  }                                                                                                                \
                                                                                                                   \
  template <class __T, __SIZE_TYPE__ __N>                                                                          \
  __attribute__((warn_unused_result)) __mirra_inline                                                               \
  typename __mirra_if<!__mirra_patch && __N, __mirra_array<__remove_cv(__T), __N> >::__type                        \
  name(__T (&__value)[__N], long __reg, bool __strict = true) __attribute__((__mirra_checks(name, last))) {        \
    return name(*(const __mirra_array<__remove_cv(__T), __N> *)__value, __reg, __strict);                          \
  }                                                                                                                \
  }

__mirra_declare(__builtin_amdgcn_sched_vgpr, 1023)
__mirra_declare(__builtin_amdgcn_sched_sgpr, 105)
__mirra_declare(__builtin_amdgcn_sched_agpr, 255)

}

#else

#define __mirra_is_direct(v)                                                                                       \
  (__mirra_is_number(__builtin_classify_type(v)) || __mirra_is_pointer(__builtin_classify_type(v))) &&             \
  sizeof(v) <= __mirra_widest_tuple

#if __mirra_patch // it has no pieces, and refuses a number that is not yet constant
#define __mirra_hint_each(name, reg, strict)
#else
#define __mirra_hint_each(name, reg, strict)                                                                       \
  long __mirra_first = (reg);                                                                                      \
  int __mirra_strict = !!(strict);                                                                                 \
  _Pragma("unroll") for (int __mirra_i = 0; __mirra_i < __mirra_count; __mirra_i++)                                \
    __mirra_hint_piece(name, __mirra_pieces, __mirra_i, __mirra_first, __mirra_strict);
#endif

#define __mirra_hint(name, last, value, reg, strict) __extension__({                                               \
  __auto_type __mirra_value = (value);                                                                             \
  _Static_assert(!__mirra_patch || __mirra_is_number(__builtin_classify_type(__mirra_value)),                      \
                 #name " takes an arithmetic scalar or a vector");                                                 \
  _Static_assert(__mirra_is_integer(__builtin_classify_type(reg)),                                                 \
                 "the register number of " #name " must be a constant integer");                                   \
  __mirra_piece_of(__mirra_value);                                                                                 \
  typedef __typeof_unqual__(__builtin_choose_expr(__mirra_patch || __mirra_is_direct(__mirra_value),               \
                                                  __mirra_value, (__mirra_piece)0)) __mirra_part;                  \
  __attribute__((overloadable, nothrow))                                                                           \
  __mirra_part name(__mirra_part, long __reg, int __strict) __attribute__((__mirra_checks(name, last)));           \
  __mirra_cut(__mirra_part, __mirra_value);                                                                        \
  if (__mirra_count == 1) { /* without a loop, the number is a constant even at -O0 */                             \
    __mirra_pieces[0] = name(__mirra_pieces[0], reg, !!(strict));                                                  \
  } else {                                                                                                         \
    __mirra_hint_each(name, reg, strict)                                                                           \
  }                                                                                                                \
  __mirra_join(__mirra_value);                                                                                     \
  __mirra_value;                                                                                                   \
})

#define __mirra_with2(name, last, value, reg) __mirra_hint(name, last, value, reg, 1)
#define __mirra_miscount(name, ...)                                                                                \
  __extension__({ _Static_assert(0, #name " takes two or three arguments"); 0; })
#define __mirra_seventh(a, b, c, d, e, f, g, ...) g
#define __mirra_call(name, last, ...)                                                                              \
  __mirra_seventh(__VA_ARGS__, __mirra_miscount, __mirra_miscount, __mirra_miscount,                               \
                  __mirra_hint, __mirra_with2, __mirra_miscount, )(name, last, __VA_ARGS__)

#define __builtin_amdgcn_sched_vgpr(...) __mirra_call(__builtin_amdgcn_sched_vgpr, 1023, __VA_ARGS__)
#define __builtin_amdgcn_sched_sgpr(...) __mirra_call(__builtin_amdgcn_sched_sgpr, 105, __VA_ARGS__)
#define __builtin_amdgcn_sched_agpr(...) __mirra_call(__builtin_amdgcn_sched_agpr, 255, __VA_ARGS__)

#endif

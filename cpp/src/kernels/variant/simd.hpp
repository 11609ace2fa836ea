// GNU vector types, which gcc and clang turn into the variant's instructions.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace conbandit::variant {

#if defined(__AVX512F__)
inline constexpr std::size_t register_bytes = 64;
#elif defined(__AVX2__)
inline constexpr std::size_t register_bytes = 32;
#else
inline constexpr std::size_t register_bytes = 16;
#endif

inline constexpr std::size_t float_lanes = register_bytes / sizeof(float);
using Floats = float __attribute__((vector_size(register_bytes)));
using Words = std::uint32_t __attribute__((vector_size(register_bytes)));
using Ints = std::int32_t __attribute__((vector_size(register_bytes)));

template <class Vector, class Value>
Vector load_as(const Value* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}
template <class Vector, class Value>
void store_as(Value* to, Vector vector) {
  std::memcpy(to, &vector, sizeof vector);
}

inline Floats load(const float* from) {
  return load_as<Floats>(from);
}
inline void store(float* to, Floats vector) {
  store_as(to, vector);
}

inline Floats root(Floats a) {
  for (std::size_t i = 0; i < float_lanes; ++i) a[i] = std::sqrt(a[i]);
  return a;
}

inline float largest_of(Floats a) {
#if defined(__AVX512F__)
  return _mm512_reduce_max_ps(a);
#else
  for (std::size_t half = float_lanes / 2; half > 0; half /= 2) {
    for (std::size_t i = 0; i < half; ++i) a[i] = a[i] > a[i + half] ? a[i] : a[i + half];
  }
  return a[0];
#endif
}

// A bit for each lane that reaches the bar.
inline unsigned at_least(Floats a, Floats bar) {
#if defined(__AVX512F__)
  return _mm512_cmp_ps_mask(a, bar, _CMP_GE_OQ);
#elif defined(__AVX2__)
  return static_cast<unsigned>(_mm256_movemask_ps(_mm256_cmp_ps(a, bar, _CMP_GE_OQ)));
#else
  const Ints bits = (a >= bar) & Ints{1, 2, 4, 8};
  return static_cast<unsigned>(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

// gcc would make a comparison and a blend of the plain forms.
inline Floats max(Floats a, Floats b) {
#if defined(__AVX512F__)
  return _mm512_max_ps(a, b);
#elif defined(__AVX2__)
  return _mm256_max_ps(a, b);
#else
  return a > b ? a : b;
#endif
}
inline Floats min(Floats a, Floats b) {
#if defined(__AVX512F__)
  return _mm512_min_ps(a, b);
#elif defined(__AVX2__)
  return _mm256_min_ps(a, b);
#else
  return a < b ? a : b;
#endif
}

}  // namespace conbandit::variant

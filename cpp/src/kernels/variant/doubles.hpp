// A vector of doubles for each instruction set, with the few operations that the kernels need:
//   splat, load, store, max, abs, root    what their names say
//   load_first(from, count)               `count` values, from 0 to `lanes`, followed by zeros
//   at_least(a, bar)                      a bit for each lane that reaches the bar
//   sum, largest_of                       over the lanes
//   sums(parts)                           lane i holds sum(parts[i]), for a third of the shuffles
//   sums_before(a)                        lane i holds the sum of the lanes below i
//   gather(from, ids)                     lane i holds from[ids[i]]
#pragma once

#include <algorithm>
#include <array>

#include "kernels/kernels.hpp"
#include "kernels/variant/simd.hpp"

namespace conbandit::variant {

inline constexpr std::size_t lanes = register_bytes == 64 ? 8 : 4;
using LaneIds = std::span<const std::uint32_t, lanes>;

#if defined(__AVX512F__)

using Doubles = double __attribute__((vector_size(64)));

inline Doubles splat(double value) {
  return _mm512_set1_pd(value);
}
inline Doubles load(const double* from) {
  return _mm512_loadu_pd(from);
}
inline Doubles load_first(const double* from, std::size_t count) {
  return _mm512_maskz_loadu_pd(static_cast<__mmask8>((1U << count) - 1), from);
}
inline void store(double* to, Doubles a) {
  _mm512_storeu_pd(to, a);
}
inline Doubles max(Doubles a, Doubles b) {
  return _mm512_max_pd(a, b);
}
inline Doubles abs(Doubles a) {
  return _mm512_abs_pd(a);
}
inline Doubles root(Doubles a) {
  return _mm512_sqrt_pd(a);
}
inline unsigned at_least(Doubles a, Doubles bar) {
  return _mm512_cmp_pd_mask(a, bar, _CMP_GE_OQ);
}
inline double sum(Doubles a) {
  return _mm512_reduce_add_pd(a);
}
inline double largest_of(Doubles a) {
  return _mm512_reduce_max_pd(a);
}
// `sums`, for lanes of 64 bits that `add` may take for something else than doubles.
template <class Add>
[[gnu::always_inline]] inline Doubles sums(const Doubles (&parts)[lanes], Add add) {
  const auto two = [&](std::size_t i) {
    return add(_mm512_mask_blend_pd(0xAA, parts[i], parts[i + 1]),
               _mm512_shuffle_pd(parts[i], parts[i + 1], 0x55));
  };
  const auto join = [&](Doubles a, Doubles b) {
    return add(_mm512_shuffle_f64x2(a, b, 0x88), _mm512_shuffle_f64x2(a, b, 0xDD));
  };
  return join(join(two(0), two(2)), join(two(4), two(6)));
}
[[gnu::always_inline]] inline Doubles sums(const Doubles (&parts)[lanes]) {
  return sums(parts, [](Doubles a, Doubles b) { return a + b; });
}
template <int places>
inline Doubles shift_up(Doubles a) {
  return _mm512_castsi512_pd(
      _mm512_alignr_epi64(_mm512_castpd_si512(a), _mm512_setzero_si512(), 8 - places));
}
inline Doubles sums_before(Doubles a) {
  a = shift_up<1>(a) + shift_up<2>(a);
  a += shift_up<2>(a);
  return a + shift_up<4>(a);
}
inline Doubles gather(const float* from, LaneIds ids) {
  return _mm512_cvtps_pd(_mm256_setr_ps(from[ids[0]], from[ids[1]], from[ids[2]], from[ids[3]],
                                        from[ids[4]], from[ids[5]], from[ids[6]], from[ids[7]]));
}

#elif defined(__AVX2__)

using Doubles = double __attribute__((vector_size(32)));

inline Doubles splat(double value) {
  return _mm256_set1_pd(value);
}
inline Doubles load(const double* from) {
  return _mm256_loadu_pd(from);
}
inline Doubles load_first(const double* from, std::size_t count) {
  static constexpr std::int64_t masks[] = {-1, -1, -1, -1, 0, 0, 0, 0};
  return _mm256_maskload_pd(from, load_as<__m256i>(masks + lanes - count));
}
inline void store(double* to, Doubles a) {
  _mm256_storeu_pd(to, a);
}
inline Doubles max(Doubles a, Doubles b) {
  return _mm256_max_pd(a, b);
}
inline Doubles abs(Doubles a) {
  return _mm256_andnot_pd(splat(-0.0), a);
}
inline Doubles root(Doubles a) {
  return _mm256_sqrt_pd(a);
}
inline unsigned at_least(Doubles a, Doubles bar) {
  return static_cast<unsigned>(_mm256_movemask_pd(_mm256_cmp_pd(a, bar, _CMP_GE_OQ)));
}
[[gnu::always_inline]] inline Doubles sums(const Doubles (&parts)[lanes]) {
  const auto two = [&](std::size_t i) -> Doubles {
    return _mm256_blend_pd(parts[i], parts[i + 1], 0b1010) +
           _mm256_shuffle_pd(parts[i], parts[i + 1], 0b0101);
  };
  const Doubles low = two(0);
  const Doubles high = two(2);
  return _mm256_permute2f128_pd(low, high, 0x21) + _mm256_blend_pd(low, high, 0b1100);
}
inline Doubles sums_before(Doubles a) {
  const Doubles up_two = _mm256_permute2f128_pd(a, a, 0x08);
  a = _mm256_shuffle_pd(up_two, a, 0b0101) + up_two;
  return a + _mm256_permute2f128_pd(a, a, 0x08);
}
inline Doubles gather(const float* from, LaneIds ids) {
  return _mm256_cvtps_pd(_mm_setr_ps(from[ids[0]], from[ids[1]], from[ids[2]], from[ids[3]]));
}

#else

// gcc keeps a vector type that is wider than the registers on the stack; it keeps this in two.
using Pair = double __attribute__((vector_size(16)));
struct Doubles {
  Pair low, high;

  double operator[](std::size_t i) const { return i < 2 ? low[i] : high[i - 2]; }
  Doubles operator+(Doubles b) const { return {low + b.low, high + b.high}; }
  Doubles operator-(Doubles b) const { return {low - b.low, high - b.high}; }
  Doubles operator*(Doubles b) const { return {low * b.low, high * b.high}; }
  Doubles operator/(Doubles b) const { return {low / b.low, high / b.high}; }
  Doubles& operator+=(Doubles b) { return *this = *this + b; }
};

inline Doubles from_lanes(double a, double b, double c, double d) {
  return {Pair{a, b}, Pair{c, d}};
}
inline Doubles splat(double value) {
  return from_lanes(value, value, value, value);
}
inline Doubles load(const double* from) {
  return {load_as<Pair>(from), load_as<Pair>(from + 2)};
}
inline Doubles load_first(const double* from, std::size_t count) {
  const auto lane = [&](std::size_t i) { return i < count ? from[i] : 0.0; };
  return count == lanes ? load(from) : from_lanes(lane(0), lane(1), lane(2), 0);
}
inline void store(double* to, Doubles a) {
  store_as(to, a.low);
  store_as(to + 2, a.high);
}
inline Doubles max(Doubles a, Doubles b) {
  return {a.low > b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}
inline Doubles abs(Doubles a) {
  return max(a, Doubles{} - a);
}
inline Doubles root(Doubles a) {
  return from_lanes(std::sqrt(a[0]), std::sqrt(a[1]), std::sqrt(a[2]), std::sqrt(a[3]));
}
inline unsigned at_least(Doubles a, Doubles bar) {
  using Bits = std::int64_t __attribute__((vector_size(16)));
  const Bits bits = ((a.low >= bar.low) & Bits{1, 2}) | ((a.high >= bar.high) & Bits{4, 8});
  return static_cast<unsigned>(bits[0] | bits[1]);
}
[[gnu::always_inline]] inline Doubles sums(const Doubles (&parts)[lanes]) {
  const auto fold = [](Doubles a, Doubles b) { return Doubles{a.low + a.high, b.low + b.high}; };
  const Doubles ab = fold(parts[0], parts[1]);
  const Doubles cd = fold(parts[2], parts[3]);
  return from_lanes(ab[0], ab[2], cd[0], cd[2]) + from_lanes(ab[1], ab[3], cd[1], cd[3]);
}
inline Doubles sums_before(Doubles a) {
  return from_lanes(0, a[0], a[0] + a[1], a[0] + a[1] + a[2]);
}
inline Doubles gather(const float* from, LaneIds ids) {
  return from_lanes(from[ids[0]], from[ids[1]], from[ids[2]], from[ids[3]]);
}

#endif

#ifndef __AVX512F__
inline double sum(Doubles a) {
  return (a[0] + a[2]) + (a[1] + a[3]);
}
inline double largest_of(Doubles a) {
  return std::max(std::max(a[0], a[2]), std::max(a[1], a[3]));
}
#endif

// The values of a row of `size` from `start` on, followed by zeros.
inline Doubles load_from(const double* row, std::size_t start, std::size_t size) {
  return start + lanes <= size ? load(row + start) : load_first(row + start, size - start);
}

// Stores the first `count` lanes.
inline void store_first(double* to, Doubles a, std::size_t count) {
  if (count == lanes) return store(to, a);
  double values[lanes];
  store(values, a);
  std::copy_n(values, count, to);
}

// Sets out[i] for each row, where score(ids) gives a row in each lane. The last group goes back
// over some rows, or repeats one, so that equal rows get equal scores wherever they stand.
template <class Score>
[[gnu::always_inline]] inline void for_each_group(const RowSet rows, double* out, Score score) {
  std::array<std::uint32_t, lanes> own{};
  double few[lanes];
  const bool fills = rows.count >= lanes;
  if (!fills) {
    if (rows.count == 0) return;
    for (std::size_t r = 0; r < lanes; ++r) own[r] = rows.id(std::min(r, rows.count - 1));
  }
  const std::size_t last = fills ? rows.count - lanes : 0;
  const std::uint32_t* const given = fills ? rows.ids : own.data();
  double* const to = fills ? out : few;
  for (std::size_t next = 0; next < rows.count; next += lanes) {
    const std::size_t first = std::min(next, last);
    if (given == nullptr) {
      for (std::uint32_t r = 0; r < lanes; ++r) own[r] = static_cast<std::uint32_t>(first) + r;
    }
    const std::uint32_t* ids = given != nullptr ? given + first : own.data();
    asm("" : "+r"(ids) : "m"(own));  // or gcc keeps every id in a register, and runs out of them
    store(to + first, score(LaneIds(ids, lanes)));
  }
  if (!fills) std::copy_n(few, rows.count, out);
}

}  // namespace conbandit::variant

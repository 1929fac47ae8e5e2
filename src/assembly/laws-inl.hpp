// The laws' texts as C++ templates. Highway includes this file once for each instruction set.
#if defined(WEFT_LAWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_LAWS_INL
#undef WEFT_LAWS_INL
#else
#define WEFT_LAWS_INL
#endif

#include "assembly/system_sweep.hpp"
#include "base/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace weft::assembly::HWY_NAMESPACE {
using namespace base::HWY_NAMESPACE;
using base::HWY_NAMESPACE::fabs, base::HWY_NAMESPACE::sqrt, base::HWY_NAMESPACE::operator+,
    base::HWY_NAMESPACE::operator-, base::HWY_NAMESPACE::operator*, base::HWY_NAMESPACE::operator/;

/// A value with its derivative along one direction. A law that computes with these gives its exact Jacobian.
struct Dual {
  Pack value, slope;

  Dual() = default;
  WEFT_INLINE Dual(Pack the_value, Pack the_slope) : value(the_value), slope(the_slope) {}
  WEFT_INLINE Dual(double constant) : value(constant), slope(0.0) {}
};

WEFT_INLINE Dual operator+(const Dual& a, const Dual& b) { return {a.value + b.value, a.slope + b.slope}; }
WEFT_INLINE Dual operator-(const Dual& a, const Dual& b) { return {a.value - b.value, a.slope - b.slope}; }
WEFT_INLINE Dual operator-(const Dual& a) { return {-a.value, -a.slope}; }
WEFT_INLINE Dual operator*(const Dual& a, const Dual& b) {
  return {a.value * b.value, mul_add(a.value, b.slope, a.slope * b.value)};
}
WEFT_INLINE Dual operator/(const Dual& a, const Dual& b) {
  const Pack inverse = 1.0 / b.value;
  return {a.value * inverse, (a.slope - a.value * inverse * b.slope) * inverse};
}
WEFT_INLINE Dual sqrt(const Dual& a) { return {sqrt(a.value), 0.5 * a.slope / sqrt(a.value)}; }
WEFT_INLINE Dual fabs(const Dual& a) { return {fabs(a.value), choose(a.value < 0.0, -a.slope, a.slope)}; }

template <Law, int Dimension, class Number>
struct LawText;

// clang-format off
template <int DIMENSION, class Real>
struct LawText<Law::elasticity, DIMENSION, Real> {
#include "kernels/system.h"
#include "kernels/elasticity.h"
};

template <int DIMENSION, class Real>
struct LawText<Law::navier_stokes, DIMENSION, Real> {
#include "kernels/system.h"  // NOLINT(readability-duplicate-include): each law has its own copy
#include "kernels/navier_stokes.h"
};
// clang-format on

/// Calls `Task<law, dimension>::run(arguments...)`.
template <template <Law, int> class Task, class... Arguments>
auto with_law(Law law, int dimension, Arguments&&... arguments) {
  if (law == Law::elasticity)
    return dimension == 2 ? Task<Law::elasticity, 2>::run(arguments...)
                          : Task<Law::elasticity, 3>::run(arguments...);
  return dimension == 2 ? Task<Law::navier_stokes, 2>::run(arguments...)
                        : Task<Law::navier_stokes, 3>::run(arguments...);
}

}  // namespace weft::assembly::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

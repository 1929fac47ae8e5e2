// The kernel text as a C++ template. Highway includes this file once for each instruction set.
#if defined(WEFT_KERNEL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_KERNEL_INL
#undef WEFT_KERNEL_INL
#else
#define WEFT_KERNEL_INL
#endif

#include "base/pack-inl.hpp"
#include "kernels/forms.h"
#include "kernels/reference.hpp"

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {

/// `Real` and `Row` choose the vectorisation: double and double for none, Pack and Pack across cells, double
/// and Pack within a cell. `Coefficients` has `options` and `at(which, point)`.
template <Form FORM, Shape SHAPE, LoopOrder ORDER, class Real, class Row, class Coefficients>
struct Kernel {
  static constexpr int CORNERS = corners_of(SHAPE);
  static constexpr int POINTS = rule_for<SHAPE>.size;
  static constexpr int AXES = dimension_of(SHAPE);
  static constexpr int DIMENSION = FORM == SURFACE ? AXES + 1 : AXES;
  static constexpr bool AFFINE = is_affine(SHAPE);
  static constexpr int ROW_LANES = lanes_of<Row> / lanes_of<Real>;
  static constexpr int ROW_PACKS = (CORNERS + ROW_LANES - 1) / ROW_LANES;

  WEFT_FUNCTION double weight(int q) { return rule_for<SHAPE>.weight[q]; }
  WEFT_FUNCTION double value(int q, int r) { return rule_for<SHAPE>.basis[q].value[r]; }
  WEFT_FUNCTION double slope(int q, int axis, int r) { return rule_for<SHAPE>.basis[q].slope[axis][r]; }
  WEFT_FUNCTION Row value_row(int q, int p) { return row_of(rule_for<SHAPE>.basis[q].value, p); }
  WEFT_FUNCTION Row slope_row(int q, int axis, int p) {
    return row_of(rule_for<SHAPE>.basis[q].slope[axis], p);
  }
  WEFT_FUNCTION Real coefficient(const Coefficients* given, int which, int q) { return given->at(which, q); }

  WEFT_FUNCTION Row row_of(const std::array<double, max_corners>& numbers, int p) {
    if constexpr (ROW_LANES == 1) return numbers[p];
    return load<Row>(&numbers[p * ROW_LANES]);
  }

  WEFT_FUNCTION Real entry_of(const Row* row, int r) {
    if constexpr (std::is_same_v<Real, Row>) {
      return row[r];
    } else {
      return hn::ExtractLane(row[r / ROW_LANES].vector, r % ROW_LANES);
    }
  }

  // clang-format off
#include "kernels/storage.h"
#include "kernels/geometry.h"
#include "kernels/material.h"
#include "kernels/integrate.h"
  // clang-format on
};

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

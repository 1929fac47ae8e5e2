#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "kernels/forms.h"
#include "kernels/shape.hpp"

namespace weft::assembly {

/// An instance of the kernel text.
struct KernelInstance {
  Form form;
  Shape shape;
  LoopOrder order;
  int options;
  int samples;          ///< of each coefficient: 1, or one for each point and the centroid
  int local = 0;        ///< the bits of `Variant::Local` for what one cell keeps in local memory
  bool single = false;  ///< every double becomes a float
  int degree = 1;
};

using Definitions = std::initializer_list<std::pair<std::string_view, int>>;

/// OpenCL C that defines `integrate`, or its quadratic counterparts, and the given macros. A kernel that
/// calls it goes after this.
std::string integration_source(const KernelInstance& instance, Definitions more);

/// For each point: its weight, then the shape functions' values, then their gradients along each axis.
std::string rule_table(Shape shape, int degree);

}  // namespace weft::assembly

#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/array.hpp"
#include "expression/program.hpp"
#include "kernels/forms.h"
#include "kernels/shape.hpp"

namespace weft {

/// What to integrate over some cells or facets.
struct Integrand {
  Form form = LAPLACE;
  int options = 0;  ///< bits of `Option`
  std::array<Expression, COEFFICIENT_COUNT> coefficients;
};

/// What to integrate over a whole mesh.
struct WeakForm {
  std::vector<Integrand> integrands;
  std::vector<int> of_label;  ///< an index into `integrands`, or -1 for nothing
};

struct Mesh;

/// LAPLACE, or TRANSPORT with SUPG, with constant coefficients on every cell: something to time.
WeakForm plain_form(const Mesh& mesh, Form form);

/// The values of the variables in the coefficients. Fields include the ghosts, and are empty if not needed.
struct State {
  double time = 0;
  std::span<const double> u{}, rate{};
  std::span<const Point> flow{};

  /// Four of a vertex's field variables: its position and u, or the flow and the rate.
  static void write_record(std::span<const Point> vectors, std::span<const double> scalars, Index vertex,
                           double* record) {
    for (int d = 0; d < 3; ++d) record[d] = vectors.empty() ? 0 : vectors[vertex][d];
    record[3] = scalars.empty() ? 0 : scalars[vertex];
  }
};

/// An integrand at one time, ready to run.
struct CompiledIntegrand {
  CompiledIntegrand(const Integrand& integrand, double time);

  /// The fastest kernel that applies. The choice rests on the case and the shape alone, never on a timing or
  /// on what a rank holds, because kernels differ in their rounding.
  LoopOrder order_for(Shape shape) const {
    return form != SURFACE && is_simplex(shape) && uniform_matrix ? CLOSED_FORM : QSS;
  }
  bool varies() const { return program.variables != 0; }

  Form form;
  int options;
  bool uniform_matrix = true;  ///< only the source may vary in space
  Program program;
};

}  // namespace weft

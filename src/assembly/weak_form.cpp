#include "assembly/weak_form.hpp"

namespace weft {

CompiledIntegrand::CompiledIntegrand(const Integrand& integrand, double time)
    : form(integrand.form), options(integrand.options), program(compile(integrand.coefficients, time)) {
  for (int which = 0; which < COEFFICIENT_COUNT; ++which) {
    if (program.is_constant(which)) continue;
    if (which == SOURCE) {
      options |= VARYING_SOURCE;
    } else {
      uniform_matrix = false;
    }
  }
  if ((options & CAPTURING) != 0) uniform_matrix = false;
}

}  // namespace weft

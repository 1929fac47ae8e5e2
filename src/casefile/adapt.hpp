#pragma once

#include <functional>

#include "casefile/case.hpp"
#include "casefile/section.hpp"

namespace weft::casefile {

/// `[adapt]`, `output.estimate` and `output.sensitivities` of a scalar case whose other sections have been
/// read.
void read_adaptivity(const Section& root, Case& result);

/// For a `user` that works on the case's own mesh.
void refuse_adaptivity(const Case& input, std::string_view user);

/// Gives each sensitivity its varied cases, which `read(parameter, shift)` makes. `context` is that of the
/// case.
void vary_parameters(Case& input, const Context& context,
                     const std::function<Case(const std::string&, double)>& read);

}  // namespace weft::casefile

#pragma once

#include "casefile/case.hpp"
#include "casefile/section.hpp"

namespace weft::casefile {

/// The keys of elasticity or of a flow, as `result.physics` says, and the sections of `owner` that belong to
/// it.
void read_vector_field(const Section& equation, const Section& owner, Case& result);

/// That of their sections in `case_keys`.
inline std::string type_name(Physics physics) {
  return physics == Physics::elasticity ? "elasticity" : "navier-stokes";
}

}  // namespace weft::casefile

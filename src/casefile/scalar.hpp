#pragma once

#include "casefile/case.hpp"
#include "casefile/section.hpp"

namespace weft::casefile {

/// All but the mesh of a case whose type is "poisson" or "convection-diffusion".
void read_scalar_case(const Section& root, Case& result);

// Its parts, which the members of a coupled case have too.

/// The keys of the equation, and the sections of `owner` that belong to it. The time and the solver come
/// first.
void read_scalar_field(const Section& equation, const Section& owner, Case& result);
void read_solver(const Section& section, Case& result);
OutputSettings read_output(const Section& section, const std::optional<TimeSettings>& time);
void notice_time_in_steady_case(const Case& steady);

}  // namespace weft::casefile

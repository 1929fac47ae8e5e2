#pragma once

#include <nlohmann/json.hpp>

#include "physics/adapt/linearisation.hpp"

namespace weft::physics {

/// The summary's "sensitivities": the derivative of each mean and integral by each of the case's parameters.
/// It takes one solve for each report, by the adjoint, or one for each parameter if those are fewer.
/// Collective.
nlohmann::ordered_json sensitivities_of(Linearisation& equations, std::span<const NamedReport> reports);

}  // namespace weft::physics

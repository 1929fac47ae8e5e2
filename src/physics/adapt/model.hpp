#pragma once

#include "physics/model.hpp"

namespace weft::physics {

/// A steady scalar case with an estimate of its error, sensitivities, or a mesh that is refined to a
/// tolerance. Collective.
std::unique_ptr<Model> make_adaptive_model(const ModelInputs& inputs);

}  // namespace weft::physics

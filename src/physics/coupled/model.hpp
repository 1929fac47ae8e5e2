#pragma once

#include "physics/model.hpp"

namespace weft::physics {

/// Several fields on one mesh, or one vector field. Collective.
std::unique_ptr<Model> make_coupled_model(const ModelInputs& inputs);

}  // namespace weft::physics

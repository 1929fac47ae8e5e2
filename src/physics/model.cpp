#include "physics/model.hpp"

#include "physics/adapt/model.hpp"
#include "physics/coupled/model.hpp"
#include "physics/euler/model.hpp"
#include "physics/lattice/model.hpp"
#include "physics/scalar/model.hpp"
#include "physics/solidification/model.hpp"

namespace weft::physics {

std::unique_ptr<Model> make_model(const ModelInputs& inputs) {
  switch (inputs.input.physics) {
    case casefile::Physics::euler: return make_euler_model(inputs);
    case casefile::Physics::solidification: return make_solidification_model(inputs);
    case casefile::Physics::scalar: break;
    default: return make_coupled_model(inputs);
  }
  if (inputs.input.needs_linearisation()) return make_adaptive_model(inputs);
  return wants_lattice(inputs.input) ? make_lattice_model(inputs) : make_scalar_model(inputs);
}

}  // namespace weft::physics

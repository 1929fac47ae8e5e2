#pragma once

#include "physics/adapt/linearisation.hpp"

namespace weft::physics {

/// The part of the solution's energy that lies between the mesh's faces and the smooth surfaces that they
/// seem to stand for, which is about the relative error that no refinement of this mesh removes. Faces that
/// meet at a shallow angle are taken to be on one surface. Collective.
double geometry_error(const Linearisation& equations);

}  // namespace weft::physics

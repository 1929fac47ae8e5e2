// The coefficients that the laws of vector fields share with their callers, in C++ and in OpenCL C.
#ifndef WEFT_KERNELS_LAWS_H
#define WEFT_KERNELS_LAWS_H

#ifdef __cplusplus
namespace weft::inline kernels {
#endif

// NOLINTBEGIN(performance-enum-size)

enum ElasticCoefficient {
  LAME,                         ///< lambda, or in plane stress 2 lambda mu / (lambda + 2 mu)
  SHEAR,                        ///< mu
  HOLDS_Z,                      ///< 0 in plane stress, and else 1
  FIRST_LOAD,                   ///< The rest do not enter the matrix.
  THERMAL_STRESS = FIRST_LOAD,  ///< the pressure that would hold the thermal strain back
  BODY_FORCE,                   ///< three
  TRACTION = BODY_FORCE + 3,    ///< three, on a side
  WALL_PRESSURE = TRACTION + 3,
  ELASTIC_COEFFICIENTS
};

enum FluidCoefficient {
  DENSITY,
  VISCOSITY,
  FLUID_FORCE,                ///< three
  IS_OPEN = FLUID_FORCE + 3,  ///< on a side, 1 if the fluid may cross it, and else 0
  HAS_PRESSURE,
  IS_OUTLET,
  IS_SYMMETRY,
  OUTLET_PRESSURE,
  FLUID_COEFFICIENTS
};

/// What a law derives from its field. The stress is in the order of `tensor_entry`.
enum Derived {
  STRESS = 0,
  STRESS_ENTRIES = 6,
  CARRYING_VELOCITY = STRESS_ENTRIES,  ///< three
  VISCOUS_DISSIPATION = CARRYING_VELOCITY + 3,
  NUMERICAL_DISSIPATION,
  FLUID_DERIVED
};

enum { MOST_COEFFICIENTS = ELASTIC_COEFFICIENTS };

// NOLINTEND(performance-enum-size)

#ifdef __cplusplus
}  // namespace weft::inline kernels
#endif

#endif

// The coefficients at one point and the stabilisation they call for, in the subset common to C++ and OpenCL
// C. integrate.h lists what the includer provides. NOLINTBEGIN(modernize-*)

typedef struct {
  Real diffusivity[3][3];  // K
  Real flow[3];            // b
} Medium;

WEFT_FUNCTION void find_medium(const Coefficients* given, int q, Medium* medium) {
  WEFT_UNROLL
  for (int d = 0; d < DIMENSION; ++d) {
    medium->flow[d] = coefficient(given, B_X + d, q);
    WEFT_UNROLL
    for (int e = 0; e < DIMENSION; ++e) {
      medium->diffusivity[d][e] = coefficient(given, d == e ? K_XX + d : K_XY + d + e - 1, q);
    }
  }
}

/// scale K g
WEFT_FUNCTION void diffuse(const Medium* medium, Real scale, const Real* gradient, Real* flux) {
  WEFT_UNROLL
  for (int d = 0; d < DIMENSION; ++d) {
    flux[d] = FORM == LAPLACE ? (scale * medium->diffusivity[0][0]) * gradient[d]
                              : scale * dot_product(medium->diffusivity[d], gradient);
  }
}

/// b . K b
WEFT_FUNCTION Real streamwise_diffusion(const Medium* medium) {
  Real flux[3];
  diffuse(medium, 1.0, medium->flow, flux);
  return dot_product(medium->flow, flux);
}

/// SUPG's tau = h / (2 |b|) (coth Pe - 1 / Pe), given the sum over the corners of |b . grad N| = 2 |b| / h.
WEFT_FUNCTION Real streamline_time(const Medium* medium, Real crossing_rate) {
  const Real speed_squared = dot_product(medium->flow, medium->flow);
  const Real inverse_peclet =
      crossing_rate * fabs(streamwise_diffusion(medium)) / (speed_squared * speed_squared);
  const Real peclet = 1.0 / choose(0.05 < inverse_peclet, inverse_peclet, 0.05);  // coth 20 rounds to 1
  const Real decay = exp(-2.0 * peclet);
  const Real bracket = (1.0 + decay) / (1.0 - decay) - inverse_peclet;

  // The two terms cancel at small Peclet numbers, where their series takes over.
  const Real square = peclet * peclet;
  Real series = mul_add(square, 2.0 / 93555, -1.0 / 4725);
  series = mul_add(square, series, 2.0 / 945);
  series = mul_add(square, series, -1.0 / 45);
  series = mul_add(square, series, 1.0 / 3) * peclet;
  return choose(0.0 < speed_squared * speed_squared, choose(peclet < 0.1, series, bracket) / crossing_rate,
                0.0);
}

/// Adds Codina's crosswind diffusion to the medium, for the last iterate of u.
WEFT_FUNCTION void capture_discontinuity(const Corners* cell, const Geometry* geometry, Real imbalance,
                                         Medium* medium) {
  Real rise[3] = {0.0, 0.0, 0.0};
  for (int r = 1; r < CORNERS; ++r) {
    for (int d = 0; d < DIMENSION; ++d) {
      rise[d] = mul_add(cell->at[r][3] - cell->at[0][3], entry_of(geometry->gradient[d], r), rise[d]);
    }
  }
  const Real steepness = sqrt(dot_product(rise, rise));
  const Real speed_squared = dot_product(medium->flow, medium->flow);
  const Real inverse = choose(0.0 < speed_squared, 1.0 / speed_squared, 0.0);
  const Real residual = fabs(dot_product(medium->flow, rise) + imbalance);
  const Real wanted =
      0.35 * diameter_of(cell) * residual / steepness - streamwise_diffusion(medium) * inverse;
  const Real added = choose(0.0 < steepness * inverse, choose(0.0 < wanted, wanted, 0.0), 0.0);
  for (int d = 0; d < DIMENSION; ++d) {
    for (int e = 0; e < DIMENSION; ++e) {
      const Real crosswind = (d == e ? 1.0 : 0.0) - medium->flow[d] * medium->flow[e] * inverse;
      medium->diffusivity[d][e] = mul_add(added, crosswind, medium->diffusivity[d][e]);
    }
  }
}

// NOLINTEND(modernize-*)

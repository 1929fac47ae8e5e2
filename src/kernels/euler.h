// Incompressible Euler flow with artificial compressibility, in the subset common to C++ and OpenCL C.
// A state is (p, u, v, w); a flow in the plane has w = 0. The includer provides
//   Real   one edge's number, or a SIMD pack of them, with mul_add, fabs and sqrt
//   State  a vertex's four numbers as one vector, with add_scaled(sum, factor, term)
// NOLINTBEGIN(modernize-*)

/// A face of the dual mesh, and the state about which its waves are linearised. Everything is of first degree
/// in the area vector, so that is never normalised.
typedef struct {
  Real area[3];
  Real velocity[3];
  Real beta;
  Real through;  // velocity . area
  Real sound;    // the waves travel at `through`, and at `through` plus and minus this
} Waves;

WEFT_FUNCTION Real flow_through(const Real* area, const Real* velocity) {
  return mul_add(area[0], velocity[0], mul_add(area[1], velocity[1], area[2] * velocity[2]));
}

WEFT_FUNCTION void find_waves(const Real* left, const Real* right, const Real* area, Real beta,
                              Waves* waves) {
  WEFT_UNROLL
  for (int d = 0; d < 3; ++d) {
    waves->area[d] = area[d];
    waves->velocity[d] = 0.5 * (left[d + 1] + right[d + 1]);  // Roe's average, since the flux is quadratic
  }
  waves->beta = beta;
  waves->through = flow_through(area, waves->velocity);
  waves->sound = sqrt(mul_add(waves->through, waves->through, beta * flow_through(area, area)));
}

/// B x, where the flux's Jacobian is A = through I + B.
WEFT_FUNCTION void acoustic_part(const Waves* waves, const Real* x, Real* result) {
  const Real across = flow_through(waves->area, x + 1);
  result[0] = mul_add(waves->beta, across, -(waves->through * x[0]));
  WEFT_UNROLL
  for (int d = 0; d < 3; ++d) result[d + 1] = mul_add(waves->area[d], x[0], waves->velocity[d] * across);
}

/// |A| x, as a polynomial in B, which needs no eigenvectors.
WEFT_FUNCTION void dissipation(const Waves* waves, const Real* x, Real* result) {
  const Real speed = fabs(waves->through);
  const Real inverse = 1.0 / waves->sound;
  const Real linear = waves->through * inverse;
  const Real quadratic = (waves->sound - speed) * (inverse * inverse);
  Real once[4];
  Real twice[4];
  acoustic_part(waves, x, once);
  acoustic_part(waves, once, twice);
  WEFT_UNROLL
  for (int k = 0; k < 4; ++k)
    result[k] = mul_add(speed, x[k], mul_add(linear, once[k], quadratic * twice[k]));
}

/// Roe's flux through a face whose area vector points from left to right.
WEFT_FUNCTION void roe_flux(const Real* left, const Real* right, const Real* area, Real beta, Real* flux) {
  Waves waves;
  find_waves(left, right, area, beta, &waves);
  Real jump[4];
  WEFT_UNROLL
  for (int k = 0; k < 4; ++k) jump[k] = left[k] - right[k];
  dissipation(&waves, jump, flux);

  const Real from_left = flow_through(area, left + 1);
  const Real from_right = flow_through(area, right + 1);
  const Real pressures = left[0] + right[0];
  flux[0] = mul_add(beta, waves.through, 0.5 * flux[0]);
  WEFT_UNROLL
  for (int d = 0; d < 3; ++d) {
    flux[d + 1] = 0.5 * mul_add(from_left, left[d + 1],
                                mul_add(from_right, right[d + 1], mul_add(pressures, area[d], flux[d + 1])));
  }
}

/// sum + step . gradient: the state some way from a vertex.
WEFT_FUNCTION State extrapolate(State sum, const State* gradient, const double* step) {
  WEFT_UNROLL
  for (int d = 0; d < 3; ++d) sum = add_scaled(sum, step[d], gradient[d]);
  return sum;
}

/// Adds a neighbour to the right-hand sides of a least-squares gradient. `rise` has its weight in it.
WEFT_FUNCTION void add_neighbour(State rise, const double* step, State* sums) {
  WEFT_UNROLL
  for (int d = 0; d < 3; ++d) sums[d] = add_scaled(sums[d], step[d], rise);
}

// NOLINTEND(modernize-*)

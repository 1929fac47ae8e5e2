// The phase-field model of a binary alloy after Warren and Boettinger, in the subset common to C++ and OpenCL
// C. The phase is 0 in the solid and 1 in the liquid. The includer provides
//   Real   one node's number, or a SIMD pack of them, with mul_add, choose and fabs
//   Bits   likewise for 64 bits without a sign, with as_real
// and the struct Alloy of alloy.h. NOLINTBEGIN(modernize-*)

/// What a node's neighbours need of it. Solute flows down diffusivity grad c + drive grad phase.
typedef struct {
  Real phase, concentration, diffusivity, drive;
} Material;

/// The derivatives of the phase that its anisotropic diffusion needs.
typedef struct {
  Real x, y, laplacian, yy_less_xx, xy;
} Slopes;

WEFT_FUNCTION Bits mix_bits(Bits z) {
  z = z + 0x9E3779B97F4A7C15UL;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9UL;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBUL;
  return z ^ (z >> 31);
}

/// From -1 to 1. It is a function of the step's key and the node's id, and so of no partition.
WEFT_FUNCTION Real noise_at(Bits key_and_id) {
  return mul_add(as_real(mix_bits(key_and_id) >> 11), 0x1p-52, -1.0);
}

/// W g' + 30 Q g, for the double well g = phase^2 (1 - phase)^2.
WEFT_FUNCTION Real driving_force(Real phase, Real barrier, Real cooling) {
  const Real both = phase * (1.0 - phase);
  return both * mul_add(barrier, mul_add(phase, -4.0, 2.0), cooling * both);
}

WEFT_FUNCTION Material material_at(const Alloy* alloy, Real phase, Real concentration) {
  Material here;
  here.phase = phase;
  here.concentration = concentration;
  const Real liquid = phase * phase * phase * mul_add(phase, mul_add(phase, 6.0, -15.0), 10.0);
  here.diffusivity = mul_add(liquid, alloy->diffusivity[1], alloy->diffusivity[0]);
  here.drive = here.diffusivity * (concentration * (1.0 - concentration)) *
               driving_force(phase, alloy->barrier[1] * alloy->volume_over_gas,
                             alloy->cooling[1] * alloy->volume_over_gas);
  return here;
}

/// Twice what flows from a neighbour, for a weight of 1. It is odd in the two nodes, so equal weights
/// conserve the solute.
WEFT_FUNCTION Real solute_from(const Material* here, const Material* there) {
  return mul_add(here->diffusivity + there->diffusivity, there->concentration - here->concentration,
                 (here->drive + there->drive) * (there->phase - here->phase));
}

/// div(e^2 grad phase) and the terms that go with it, for the surface energy e = 1 + anisotropy cos 4 theta.
/// The angle is never computed: only its double's sine and cosine are needed.
WEFT_FUNCTION Real curvature(const Alloy* alloy, const Slopes* s) {
  const Real square = mul_add(s->x, s->x, s->y * s->y);
  const Real inverse = choose(alloy->flat < square, 1.0 / square, 0.0);
  const Real cosine = (s->x - s->y) * (s->x + s->y) * inverse;
  const Real sine = 2.0 * (s->x * s->y) * inverse;
  const Real lobes = alloy->anisotropy * ((cosine - sine) * (cosine + sine));
  const Real energy = 1.0 + lobes;
  const Real turning = -8.0 * alloy->anisotropy * (sine * cosine);
  const Real twice_xy = s->xy + s->xy;
  const Real stiffening = mul_add(0.5 * turning, turning, -8.0 * lobes * energy);
  return mul_add(energy,
                 mul_add(energy, s->laplacian, turning * mul_add(sine, s->yy_less_xx, cosine * twice_xy)),
                 stiffening * mul_add(cosine, s->yy_less_xx, mul_add(-sine, twice_xy, s->laplacian)));
}

WEFT_FUNCTION Real next_phase(const Alloy* alloy, const Material* here, const Slopes* slopes, Real noise) {
  const Real c = here->concentration;
  const Real both = here->phase * (1.0 - here->phase);
  const Real force = driving_force(here->phase, mul_add(c, alloy->barrier[1], alloy->barrier[0]),
                                   mul_add(c, alloy->cooling[1], alloy->cooling[0])) *
                     mul_add(alloy->noise * both * both, noise, 1.0);
  const Real phase = mul_add(mul_add(c, alloy->step_mobility[1], alloy->step_mobility[0]),
                             mul_add(alloy->gradient_energy, curvature(alloy, slopes), -force), here->phase);
  // Deep in the solid the phase decays for ever, and its powers would become slow subnormal numbers.
  return choose(fabs(phase) < 1e-60, 0.0, phase);
}

/// One step of a node of a square lattice, from the 3 by 3 nodes round it: [south to north][west to east].
WEFT_FUNCTION void step_lattice_node(const Alloy* alloy, double inverse_spacing, const Material* south,
                                     const Material* middle, const Material* north, Real noise, Real* next) {
  const Material* here = middle + 1;
  const double second = inverse_spacing * inverse_spacing;
  const Real rising = north[2].phase - south[0].phase;
  const Real falling = south[2].phase - north[0].phase;
  const Real along_x = middle[0].phase + middle[2].phase;
  const Real along_y = south[1].phase + north[1].phase;
  const Real diagonal = north[2].phase + south[0].phase;
  const Real counter = south[2].phase + north[0].phase;
  Slopes slopes;
  slopes.x = (inverse_spacing / 20) * mul_add(8.0, middle[2].phase - middle[0].phase, rising + falling);
  slopes.y = (inverse_spacing / 20) * mul_add(8.0, north[1].phase - south[1].phase, rising - falling);
  slopes.laplacian =
      (second / 6) * mul_add(-20.0, here->phase, mul_add(4.0, along_x + along_y, diagonal + counter));
  slopes.yy_less_xx = second * (along_y - along_x);
  slopes.xy = (second / 4) * (diagonal - counter);
  next[0] = next_phase(alloy, here, &slopes, noise);

  const Real sides = (solute_from(here, middle) + solute_from(here, middle + 2)) +
                     (solute_from(here, south + 1) + solute_from(here, north + 1));
  const Real corners = (solute_from(here, south) + solute_from(here, north + 2)) +
                       (solute_from(here, south + 2) + solute_from(here, north));
  next[1] = mul_add(alloy->step * second / 12, mul_add(4.0, sides, corners), here->concentration);
}

/// The sums over a general star.
typedef struct {
  Slopes slopes;
  Real solute;
} StarSums;

/// `weights` are the neighbour's in the five members of `Slopes`.
WEFT_FUNCTION void add_to_star(const Material* here, const Material* there, const Real* weights,
                               StarSums* sums) {
  const Real rise = there->phase - here->phase;
  sums->slopes.x = mul_add(weights[0], rise, sums->slopes.x);
  sums->slopes.y = mul_add(weights[1], rise, sums->slopes.y);
  sums->slopes.laplacian = mul_add(weights[2], rise, sums->slopes.laplacian);
  sums->slopes.yy_less_xx = mul_add(weights[3], rise, sums->slopes.yy_less_xx);
  sums->slopes.xy = mul_add(weights[4], rise, sums->slopes.xy);
  sums->solute = mul_add(weights[2], solute_from(here, there), sums->solute);
}

WEFT_FUNCTION void step_star(const Alloy* alloy, const Material* here, const StarSums* sums, Real noise,
                             Real* next) {
  next[0] = next_phase(alloy, here, &sums->slopes, noise);
  next[1] = mul_add(alloy->step / 2, sums->solute, here->concentration);
}

// NOLINTEND(modernize-*)

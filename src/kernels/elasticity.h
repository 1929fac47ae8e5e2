// Linear elasticity, as a law of system.h:
//
//     -div sigma = f,   sigma = lambda tr(e) I + 2 mu e,   e = sym(grad u) - thermal_strain I
// NOLINTBEGIN(modernize-*,performance-enum-size)

enum { COMPONENTS = DIMENSION };

/// The part of the stress that is the same in all directions, as a pressure.
WEFT_FUNCTION Real elastic_pressure(const Site* site, const Jet* u) {
  Real dilatation = DIMENSION == 3 ? u->gradient[2][2] : hoop_strain(site, u);
  dilatation = dilatation + u->gradient[0][0] + u->gradient[1][1];
  return site->coefficient[THERMAL_STRESS] - site->coefficient[LAME] * dilatation;
}

/// Across the plane of a 2D mesh, or round its axis.
WEFT_FUNCTION Real third_stress(const Site* site, const Jet* u) {
  return site->coefficient[HOLDS_Z] *
         (2.0 * site->coefficient[SHEAR] * hoop_strain(site, u) - elastic_pressure(site, u));
}

WEFT_FUNCTION void flux(const Site* site, const Jet* u, SystemTerms* terms) {
  isotropic_stress(site->coefficient[SHEAR], elastic_pressure(site, u), u, terms);
}

WEFT_FUNCTION void integrand(const Site* site, const Jet* u, SystemTerms* terms) {
  flux(site, u, terms);
  WEFT_UNROLL
  for (int d = 0; d < DIMENSION; ++d) terms->value[d] = -site->coefficient[BODY_FORCE + d];
  if (DIMENSION == 2) terms->value[0] = terms->value[0] + site->inverse_radius * third_stress(site, u);
}

WEFT_FUNCTION void boundary_integrand(const Site* site, const Jet* u, SystemTerms* terms) {
  (void)u;
  for (int d = 0; d < DIMENSION; ++d)
    terms->value[d] = site->coefficient[WALL_PRESSURE] * site->normal[d] - site->coefficient[TRACTION + d];
}

WEFT_FUNCTION void derive(const Site* site, const Jet* u, Real* values) {
  SystemTerms terms;
  flux(site, u, &terms);
  list_stress(&terms, third_stress(site, u), values + STRESS);
}

WEFT_FUNCTION Real penalty(const Site* site, int component) {
  (void)component;
  return (fabs(site->coefficient[LAME]) + 2.0 * site->coefficient[SHEAR]) / site->layer;
}

WEFT_FUNCTION Real inflow(const Site* site, const Jet* u) {
  (void)site;
  (void)u;
  return 0.0;
}

// NOLINTEND(modernize-*,performance-enum-size)

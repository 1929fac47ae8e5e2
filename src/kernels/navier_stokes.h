// Steady incompressible flow, as a law of system.h. The components are those of the velocity v, and then p:
//
//     rho v . grad v - div sigma = f,   sigma = 2 mu sym(grad v) - p I,   div v = 0
//
// Both have the same elements, which SUPG and PSPG make stable (Tezduyar and others, 1992). Those add the
// velocity -tau R, where R is the strong residual of the first equation. Continuity is integrated by parts,
// so nothing at all leaks through a side that is not open. NOLINTBEGIN(modernize-*,performance-enum-size)

enum { COMPONENTS = DIMENSION + 1, PRESSURE = DIMENSION };

/// Round the axis, or across the plane of a 2D mesh.
WEFT_FUNCTION Real third_stress(const Site* site, const Jet* u) {
  return 2.0 * site->coefficient[VISCOSITY] * hoop_strain(site, u) - u->value[PRESSURE];
}

WEFT_FUNCTION void flux(const Site* site, const Jet* u, SystemTerms* terms) {
  isotropic_stress(site->coefficient[VISCOSITY], u->value[PRESSURE], u, terms);
  WEFT_UNROLL
  for (int d = 0; d < DIMENSION; ++d) terms->gradient[PRESSURE][d] = -u->value[d];
}

/// The time, over rho, in which the flow or the viscosity crosses the space between two nodes.
WEFT_FUNCTION Real stabilising_time(const Site* site, const Jet* u) {
  Real crossing = 0.0;
  Real diffusing = 0.0;
  WEFT_UNROLL
  for (int d = 0; d < DIMENSION; ++d) {
    crossing = crossing + u->value[d] * inner(site->metric[d], u->value);
    diffusing = diffusing + inner(site->metric[d], site->metric[d]);
  }
  const Real rho = site->coefficient[DENSITY];
  const Real mu = site->coefficient[VISCOSITY];
  return 1.0 / sqrt(rho * rho * crossing + 36.0 * mu * mu * diffusing);
}

/// rho v . grad v - f
WEFT_FUNCTION Real inertia(const Site* site, const Jet* u, int d) {
  return site->coefficient[DENSITY] * inner(u->value, u->gradient[d]) - site->coefficient[FLUID_FORCE + d];
}

WEFT_FUNCTION Real strong_residual(const Site* site, const Jet* u, int d) {
  return inertia(site, u, d) + u->gradient[PRESSURE][d] - site->coefficient[VISCOSITY] * u->laplacian[d];
}

WEFT_FUNCTION void integrand(const Site* site, const Jet* u, SystemTerms* terms) {
  flux(site, u, terms);
  const Real tau = stabilising_time(site, u);
  WEFT_UNROLL
  for (int d = 0; d < DIMENSION; ++d) {
    const Real missed = tau * strong_residual(site, u, d);
    const Real momentum = site->coefficient[DENSITY] * missed;
    terms->value[d] = inertia(site, u, d);
    terms->gradient[PRESSURE][d] = terms->gradient[PRESSURE][d] + missed;
    WEFT_UNROLL
    for (int e = 0; e < DIMENSION; ++e)
      terms->gradient[d][e] = terms->gradient[d][e] + momentum * u->value[e];
  }
  terms->value[PRESSURE] = 0.0;
  if (DIMENSION == 2) terms->value[0] = terms->value[0] + site->inverse_radius * third_stress(site, u);
}

WEFT_FUNCTION Real penalty(const Site* site, int component) {
  const Real stiffness = 2.0 * site->coefficient[VISCOSITY] / site->layer;
  return component == PRESSURE ? 1.0 / stiffness : stiffness;
}

WEFT_FUNCTION Real inflow(const Site* site, const Jet* u) {
  const Real outward = inner(u->value, site->normal);
  return 0.5 * site->coefficient[DENSITY] * (fabs(outward) - outward);
}

/// A given pressure p0 means mu dv/dn - p n = -p0 n, which a developed flow meets. What enters an outlet
/// loses its kinetic energy, and so cannot feed an instability. A plane of symmetry holds v . n by Nitsche's
/// method.
WEFT_FUNCTION void boundary_integrand(const Site* site, const Jet* u, SystemTerms* terms) {
  const Real mu = site->coefficient[VISCOSITY];
  const Real outward = inner(u->value, site->normal);
  Real transposed[3];  // (grad v)^T n
  for (int d = 0; d < DIMENSION; ++d) {
    transposed[d] = 0.0;
    for (int e = 0; e < DIMENSION; ++e) transposed[d] = transposed[d] + u->gradient[e][d] * site->normal[e];
  }
  const Real holding =
      penalty(site, 0) * outward + u->value[PRESSURE] - 2.0 * mu * inner(transposed, site->normal);
  for (int d = 0; d < DIMENSION; ++d) {
    const Real open = site->coefficient[OUTLET_PRESSURE] * site->normal[d] - mu * transposed[d] +
                      0.5 * site->coefficient[IS_OUTLET] * inflow(site, u) * u->value[d];
    terms->value[d] =
        site->coefficient[HAS_PRESSURE] * open + site->coefficient[IS_SYMMETRY] * holding * site->normal[d];
  }
  terms->value[PRESSURE] = site->coefficient[IS_OPEN] * outward;
}

/// Continuity holds for v - tau R against every shape function, so that velocity conserves what it carries.
WEFT_FUNCTION void derive(const Site* site, const Jet* u, Real* values) {
  SystemTerms terms;
  flux(site, u, &terms);
  list_stress(&terms, third_stress(site, u), values + STRESS);
  const Real tau = stabilising_time(site, u);
  const Real mu = site->coefficient[VISCOSITY];
  values[VISCOUS_DISSIPATION] = 2.0 * mu * hoop_strain(site, u) * hoop_strain(site, u);
  values[NUMERICAL_DISSIPATION] = values[CARRYING_VELOCITY + 2] = 0.0;
  for (int d = 0; d < DIMENSION; ++d) {
    const Real residual = strong_residual(site, u, d);
    values[CARRYING_VELOCITY + d] = u->value[d] - tau * residual;
    values[NUMERICAL_DISSIPATION] = values[NUMERICAL_DISSIPATION] + tau * residual * residual;
    for (int e = 0; e < DIMENSION; ++e)
      values[VISCOUS_DISSIPATION] =
          values[VISCOUS_DISSIPATION] + mu * u->gradient[d][e] * (u->gradient[d][e] + u->gradient[e][d]);
  }
}

// NOLINTEND(modernize-*,performance-enum-size)

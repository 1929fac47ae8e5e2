// What the law of a vector field sees at one point, in the subset common to C++ and OpenCL C. The includer
// provides Real and DIMENSION. A law knows no element, batch or device. It defines
//
//   COMPONENTS
//   flux(site, u, terms)                what the plain weak form multiplies by the test function's gradient
//   integrand(site, u, terms)           the whole of the residual in a cell
//   boundary_integrand(site, u, terms)  and on a side
//   derive(site, u, values)             see `Derived`
//   penalty(site, component)            what holds a jump across a joint
//   inflow(site, u)                     and what upwinds it
// NOLINTBEGIN(modernize-*)

typedef struct {
  Real coefficient[MOST_COEFFICIENTS];
  Real inverse_radius;  // 0 unless the mesh is axisymmetric, and on its axis
  Real on_axis;         // 1 there, and else 0
  Real metric[3][3];    // 4 / h^2 along each direction, for nodes h apart
  Real normal[3];       // of a side
  Real layer;           // the thickest layer of the cell behind that which keeps Nitsche's method stable
} Site;

typedef struct {
  Real value[4];
  Real gradient[4][3];  // [component][axis]
  Real laplacian[3];
} Jet;

/// The residual for a test function w is value . w + gradient : grad w.
typedef struct {
  Real value[4];
  Real gradient[4][3];
} SystemTerms;

WEFT_FUNCTION Real inner(const Real* a, const Real* b) {
  Real sum = a[0] * b[0];
  WEFT_UNROLL
  for (int d = 1; d < DIMENSION; ++d) sum = sum + a[d] * b[d];
  return sum;
}

/// The strain round the axis, u_r / r.
WEFT_FUNCTION Real hoop_strain(const Site* site, const Jet* u) {
  return DIMENSION == 3 ? (Real)0.0 : site->inverse_radius * u->value[0] + site->on_axis * u->gradient[0][0];
}

/// Sets the first rows of the terms' gradient to 2 mu sym(grad u) - pressure I.
WEFT_FUNCTION void isotropic_stress(Real mu, Real pressure, const Jet* u, SystemTerms* terms) {
  WEFT_UNROLL
  for (int d = 0; d < DIMENSION; ++d) {
    WEFT_UNROLL
    for (int e = 0; e < DIMENSION; ++e) terms->gradient[d][e] = mu * (u->gradient[d][e] + u->gradient[e][d]);
    terms->gradient[d][d] = terms->gradient[d][d] - pressure;
  }
}

/// The six entries of such a stress. In a plane, zz is `across`.
WEFT_FUNCTION void list_stress(const SystemTerms* terms, Real across, Real* stress) {
  for (int d = 0; d < 3; ++d) {
    for (int e = d; e < 3; ++e)
      stress[d == e ? d : 2 + d + e] = e < DIMENSION ? terms->gradient[d][e] : d == e ? across : (Real)0.0;
  }
}

// NOLINTEND(modernize-*)

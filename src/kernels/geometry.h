// The map from a reference cell to a real one, in the subset common to C++ and OpenCL C.
// integrate.h lists what the includer provides.
// NOLINTBEGIN(modernize-*)

typedef struct {
  Real determinant;
  Real normal[3][3];  // the determinant times the gradient of each reference coordinate
} Jacobian;

typedef struct {
  Real measure;  // |det J|
  Row gradient[3][ROW_PACKS];
} Geometry;

WEFT_FUNCTION Real dot_product(const Real* a, const Real* b) {
  Real sum = a[0] * b[0];
  WEFT_UNROLL
  for (int d = 1; d < DIMENSION; ++d) sum = mul_add(a[d], b[d], sum);
  return sum;
}

WEFT_FUNCTION void cross_product(const Real* a, const Real* b, Real* result) {
  result[0] = mul_sub(a[1], b[2], a[2] * b[1]);
  result[1] = mul_sub(a[2], b[0], a[0] * b[2]);
  result[2] = mul_sub(a[0], b[1], a[1] * b[0]);
}

// Only differences of positions enter, so a mesh far from the origin loses no more digits than its file did.
WEFT_FUNCTION void find_tangent(const Corners* cell, int q, int axis, Real* tangent) {
  WEFT_UNROLL
  for (int d = 0; d < 3; ++d) {
    if (axis >= AXES || d >= DIMENSION) {
      tangent[d] = axis == d ? 1.0 : 0.0;
    } else if (AFFINE) {
      tangent[d] = cell->at[(axis + 1) % CORNERS][d] - cell->at[0][d];
    } else {
      tangent[d] = slope(q, axis, 1) * (cell->at[1][d] - cell->at[0][d]);
      WEFT_UNROLL
      for (int r = 2; r < CORNERS; ++r) {
        tangent[d] = mul_add(slope(q, axis, r), cell->at[r][d] - cell->at[0][d], tangent[d]);
      }
    }
  }
}

/// On a facet only the determinant has a meaning: it is the ratio of areas.
WEFT_FUNCTION Jacobian jacobian_at(const Corners* cell, int q) {
  Real tangent[3][3];
  WEFT_UNROLL
  for (int axis = 0; axis < 3; ++axis) find_tangent(cell, q, axis, tangent[axis]);

  Jacobian jacobian;
  WEFT_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    cross_product(tangent[(axis + 1) % 3], tangent[(axis + 2) % 3], jacobian.normal[axis]);
  }
  if (DIMENSION == 2) {
    jacobian.normal[0][0] = tangent[1][1];
    jacobian.normal[0][1] = -tangent[1][0];
    jacobian.normal[1][0] = -tangent[0][1];
    jacobian.normal[1][1] = tangent[0][0];
  }
  const Real* across = jacobian.normal[DIMENSION - 1];
  jacobian.determinant =
      FORM == SURFACE ? sqrt(dot_product(across, across)) : dot_product(tangent[0], jacobian.normal[0]);
  return jacobian;
}

WEFT_FUNCTION void find_geometry(const Corners* cell, int q, Geometry* geometry) {
  const Jacobian jacobian = jacobian_at(cell, q);
  const Real inverse = 1.0 / jacobian.determinant;
  geometry->measure = fabs(jacobian.determinant);
  WEFT_UNROLL
  for (int d = 0; d < DIMENSION; ++d) {
    WEFT_UNROLL
    for (int p = 0; p < ROW_PACKS; ++p) {
      Row sum = slope_row(q, 0, p) * (jacobian.normal[0][d] * inverse);
      WEFT_UNROLL
      for (int axis = 1; axis < AXES; ++axis) {
        sum = mul_add(slope_row(q, axis, p), jacobian.normal[axis][d] * inverse, sum);
      }
      geometry->gradient[d][p] = sum;
    }
  }
}

WEFT_FUNCTION void find_gradient(const Geometry* geometry, int r, Real* gradient) {
  WEFT_UNROLL
  for (int d = 0; d < DIMENSION; ++d) gradient[d] = entry_of(geometry->gradient[d], r);
}

WEFT_FUNCTION Real diameter_of(const Corners* cell) {
  Real longest = 0.0;
  for (int r = 1; r < CORNERS; ++r) {
    for (int s = 0; s < r; ++s) {
      Real chord[3];
      for (int d = 0; d < DIMENSION; ++d) chord[d] = cell->at[r][d] - cell->at[s][d];
      const Real square = dot_product(chord, chord);
      longest = choose(longest < square, square, longest);
    }
  }
  return sqrt(longest);
}

// NOLINTEND(modernize-*)

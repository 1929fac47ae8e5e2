// The geometry of discontinuous Galerkin at one point, in the subset common to C++ and OpenCL C. It turns the
// coefficients into factors of the basis's reference derivatives, so that all cells share one table of those.
// Both are indexed by `Coefficient`, up to B_Z. The includer provides Real, mul_add, mul_sub, choose, fabs
// and sqrt. NOLINTBEGIN(modernize-*)

typedef struct {
  Real inverse[3][3];  // the gradient of each reference coordinate
  Real volume;         // |det J| times the point's weight
} Mapping;

WEFT_FUNCTION Real dot3(const Real* a, const Real* b) {
  return mul_add(a[0], b[0], mul_add(a[1], b[1], a[2] * b[2]));
}

/// `tangents` is [axis][3]. A cell in the plane has the z axis as its third.
WEFT_FUNCTION void find_mapping(const Real* tangents, Real weight, Mapping* mapping) {
  WEFT_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const Real* a = tangents + 3 * ((axis + 1) % 3);
    const Real* b = tangents + 3 * ((axis + 2) % 3);
    WEFT_UNROLL
    for (int d = 0; d < 3; ++d)
      mapping->inverse[axis][d] = mul_sub(a[(d + 1) % 3], b[(d + 2) % 3], a[(d + 2) % 3] * b[(d + 1) % 3]);
  }
  const Real determinant = dot3(tangents, mapping->inverse[0]);
  const Real scale = 1.0 / determinant;
  WEFT_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    WEFT_UNROLL
    for (int d = 0; d < 3; ++d) mapping->inverse[axis][d] = scale * mapping->inverse[axis][d];
  }
  mapping->volume = weight * fabs(determinant);
}

WEFT_FUNCTION int tensor_entry(int row, int column) {
  return row == column ? K_XX + row : K_XY + row + column - 1;
}

/// K v
WEFT_FUNCTION void conduct(const Real* coefficients, const Real* v, Real* result) {
  WEFT_UNROLL
  for (int d = 0; d < 3; ++d) {
    result[d] =
        mul_add(coefficients[tensor_entry(d, 0)], v[0],
                mul_add(coefficients[tensor_entry(d, 1)], v[1], coefficients[tensor_entry(d, 2)] * v[2]));
  }
}

WEFT_FUNCTION void pull_back(const Mapping* mapping, const Real* coefficients, Real* factors) {
  factors[SOURCE] = mapping->volume * coefficients[SOURCE];
  factors[REACTION] = mapping->volume * coefficients[REACTION];
  WEFT_UNROLL
  for (int i = 0; i < 3; ++i) {
    Real flux[3];
    conduct(coefficients, mapping->inverse[i], flux);
    WEFT_UNROLL
    for (int j = 0; j < 3; ++j) {
      if (j >= i) factors[tensor_entry(i, j)] = mapping->volume * dot3(flux, mapping->inverse[j]);
    }
    factors[B_X + i] = mapping->volume * dot3(coefficients + B_X, mapping->inverse[i]);
  }
}

/// A point's part of a face, as one cell sees it.
typedef struct {
  Real conormal[3];  // K n dS, in reference coordinates
  Real area;         // dS
  Real inflow;       // max(0, -b . n) dS
  Real diffusivity;  // n . K n
} FacePoint;

/// `normal` is the outward area vector of the reference cell's side, for a weight of 1.
WEFT_FUNCTION void pull_back_face(const Mapping* mapping, const Real* coefficients, const double* normal,
                                  FacePoint* face) {
  Real area[3];
  WEFT_UNROLL
  for (int d = 0; d < 3; ++d) {
    area[d] = mapping->volume *
              mul_add(normal[0], mapping->inverse[0][d],
                      mul_add(normal[1], mapping->inverse[1][d], normal[2] * mapping->inverse[2][d]));
  }
  Real flux[3];
  conduct(coefficients, area, flux);
  WEFT_UNROLL
  for (int axis = 0; axis < 3; ++axis) face->conormal[axis] = dot3(flux, mapping->inverse[axis]);
  const Real square = dot3(area, area);
  const Real outflow = dot3(coefficients + B_X, area);
  face->area = sqrt(square);
  face->inflow = 0.5 * (fabs(outflow) - outflow);
  face->diffusivity = dot3(flux, area) / square;
}

// NOLINTEND(modernize-*)

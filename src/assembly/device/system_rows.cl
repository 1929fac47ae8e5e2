// The matrix of a linear law, a node's rows to a work item. It integrates every cell round its node, in the
// mesh's order, so there is no atomic. The host puts the element's sizes, its rule and the law before this.

#define rule_entry(q, k) RULE[(q) * (1 + 4 * NODES) + (k)]

/// Sets the gradients of a cell's shape functions and the site's radius, and returns the point's weight.
WEFT_FUNCTION Real measure(__global const double* points, __global const int* nodes, int q,
                           Real gradients[NODES][3], Site* site) {
  Real tangents[3][3] = {{0.0}, {0.0}, {0.0, 0.0, DIMENSION == 2 ? 1.0 : 0.0}};
  Real radius = 0.0;
  for (int r = 0; r < NODES; ++r) {
    __global const double* point = points + 3 * (size_t)nodes[r];
    radius += rule_entry(q, 1 + r) * point[0];
    for (int axis = 0; axis < DIMENSION; ++axis) {
      for (int d = 0; d < DIMENSION; ++d)
        tangents[axis][d] +=
            rule_entry(q, 1 + (axis + 1) * NODES + r) * (point[d] - points[3 * (size_t)nodes[0] + d]);
    }
  }
  const Jacobian jacobian = jacobian_of(tangents);
  Real inverse[3][3];
  invert_jacobian(&jacobian, inverse);
  for (int r = 0; r < NODES; ++r) {
    for (int d = 0; d < DIMENSION; ++d) {
      gradients[r][d] = 0.0;
      for (int axis = 0; axis < DIMENSION; ++axis)
        gradients[r][d] += rule_entry(q, 1 + (axis + 1) * NODES + r) * inverse[axis][d];
    }
  }
  site->inverse_radius = AXISYMMETRIC ? 1.0 / radius : 0.0;
  return rule_entry(q, 0) * fabs(jacobian.determinant) * (AXISYMMETRIC ? 2.0 * M_PI * radius : 1.0);
}

// `slots` lists each row's cells, as a cell times NODES plus the row's place in it. `materials` is
// [cell][point][coefficient], and `places` is [slot][node], among the blocks of this piece.
__kernel void add_rows(int rows, __global const int* starts, __global const int* slots,
                       __global const int* places, __global const int* cells, __global const double* points,
                       __global const double* materials, __global double* matrix) {
  const int row = get_global_id(0);
  if (row >= rows) return;
  for (size_t k = starts[row]; k < starts[row + 1]; ++k) {
    const size_t cell = slots[k] / NODES;
    const int own = slots[k] % NODES;
    Real blocks[NODES][COMPONENTS * COMPONENTS] = {{0.0}};
    for (int q = 0; q < POINTS; ++q) {
      Site site = {{0.0}};
      for (int which = 0; which < FIRST_LOAD; ++which)
        site.coefficient[which] = materials[(cell * POINTS + q) * FIRST_LOAD + which];
      Real gradients[NODES][3];
      const Real weight = measure(points, cells + cell * NODES, q, gradients, &site);
      // The law is symmetric, so the row's own shape function may stand for the trial function.
      for (int i = 0; i < COMPONENTS; ++i) {
        Jet jet = {{0.0}};
        jet.value[i] = weight * rule_entry(q, 1 + own);
        for (int d = 0; d < DIMENSION; ++d) jet.gradient[i][d] = weight * gradients[own][d];
        SystemTerms terms;
        integrand(&site, &jet, &terms);
        for (int s = 0; s < NODES; ++s) {
          for (int j = 0; j < COMPONENTS; ++j)
            blocks[s][j * COMPONENTS + i] +=
                terms.value[j] * rule_entry(q, 1 + s) + inner(terms.gradient[j], gradients[s]);
        }
      }
    }
    for (int s = 0; s < NODES; ++s) {
      __global double* block = matrix + (size_t)places[k * NODES + s] * COMPONENTS * COMPONENTS;
      for (int entry = 0; entry < COMPONENTS * COMPONENTS; ++entry) block[entry] += blocks[s][entry];
    }
  }
}

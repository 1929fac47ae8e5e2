// Euler flow on a device, a vertex to a work item. Each computes the flux of all its edges, so there is no
// atomic. The host puts scalars.cl and euler.h before this.

WEFT_FUNCTION void step_between(__global const double* points, int from, int to, double* step) {
  for (int d = 0; d < 3; ++d) step[d] = points[3 * (size_t)to + d] - points[3 * (size_t)from + d];
}

// `starts` and `columns` list all neighbours, ghosts too.
__kernel void find_gradients(int count, __global const int* vertices, __global const int* starts,
                             __global const int* columns, __global const double* weights,
                             __global const double* inverses, __global const double* points,
                             __global const State* state, __global State* gradients) {
  if (get_global_id(0) >= count) return;
  const size_t row = vertices[get_global_id(0)];
  State sums[3] = {0.0, 0.0, 0.0};
  for (int k = starts[row]; k < starts[row + 1]; ++k) {
    double step[3];
    step_between(points, row, columns[k], step);
    add_neighbour(weights[k] * (state[columns[k]] - state[row]), step, sums);
  }
  for (int d = 0; d < 3; ++d) {
    double inverse[3];
    for (int e = 0; e < 3; ++e) inverse[e] = inverses[9 * row + 3 * d + e];
    gradients[3 * row + d] = extrapolate(0.0, sums, inverse);
  }
}

WEFT_FUNCTION void at_midpoint(__global const State* state, __global const State* gradients, size_t vertex,
                               const double* step, double* result) {
  const State gradient[3] = {gradients[3 * vertex], gradients[3 * vertex + 1], gradients[3 * vertex + 2]};
  vstore4(extrapolate(state[vertex], gradient, step), 0, result);
}

// The edges to ghosts are left to the host, which is where their gradients arrive.
__kernel void sum_fluxes(int count, int owned, double beta, __global const int* starts,
                         __global const int* columns, __global const double* areas,
                         __global const double* points, __global const State* state,
                         __global const State* gradients, __global State* outflow) {
  const int row = get_global_id(0);
  if (row >= count) return;
  State sum = 0.0;
  for (int k = starts[row]; k < starts[row + 1] && columns[k] < owned; ++k) {
    double forth[3], back[3], area[3], left[4], right[4], flux[4];
    step_between(points, row, columns[k], forth);
    for (int d = 0; d < 3; ++d) {
      back[d] = -forth[d];
      area[d] = areas[3 * (size_t)k + d];
    }
    at_midpoint(state, gradients, row, forth, left);
    at_midpoint(state, gradients, columns[k], back, right);
    roe_flux(left, right, area, beta, flux);
    sum += vload4(0, flux);
  }
  outflow[row] = sum;
}

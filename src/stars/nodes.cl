// A time step of some bands of nodes on a device. The host puts the stencil's sizes, scalars.cl, alloy.h, the
// constant ALLOY and solidification.h before this. A node's state is a double2.

#ifdef LATTICE

WEFT_FUNCTION void read_row(const Alloy* alloy, __global const double2* old, int row, int column,
                            Material* three) {
  __global const double2* nodes = old + (row < 0 ? BELOW : row == ROWS ? ABOVE : row * COLUMNS);
  const int at[3] = {column == 0 ? 1 : column - 1, column, column == COLUMNS - 1 ? COLUMNS - 2 : column + 1};
  WEFT_UNROLL
  for (int k = 0; k < 3; ++k) three[k] = material_at(alloy, nodes[at[k]].x, nodes[at[k]].y);
}

// A work item climbs one column of a band, so that most of a node's neighbours are in its registers already.
WEFT_FUNCTION void step_item(const Alloy* alloy, int band, int column, ulong key, __global const double2* old,
                             __global double2* next, __global const int* neighbours,
                             __global const double* weights, __global const ulong* ids) {
  if (column >= COLUMNS) return;
  const int first = band * ROWS_IN_BAND;
  Material window[3][3];
  read_row(alloy, old, first - 1, column, window[0]);
  read_row(alloy, old, first, column, window[1]);
  WEFT_UNROLL
  for (int k = 0; k < ROWS_IN_BAND; ++k) {
    if (first + k >= ROWS) return;
    const int node = (first + k) * COLUMNS + column;
    read_row(alloy, old, first + k + 1, column, window[(k + 2) % 3]);
    double result[2];
    step_lattice_node(alloy, INVERSE_SPACING, window[k % 3], window[(k + 1) % 3], window[(k + 2) % 3],
                      noise_at(key ^ (FIRST_ID + node)), result);
    next[node] = (double2)(result[0], result[1]);
  }
}

#else

WEFT_FUNCTION void step_item(const Alloy* alloy, size_t band, int lane, ulong key,
                             __global const double2* old, __global double2* next,
                             __global const int* neighbours, __global const double* weights,
                             __global const ulong* ids) {
  const size_t node = band * BAND + lane;
  if (node >= OWNED) return;
  const Material here = material_at(alloy, old[node].x, old[node].y);
  StarSums sums = {{0, 0, 0, 0, 0}, 0};
  WEFT_UNROLL
  for (int arm = 0; arm < ARMS; ++arm) {
    const double2 state = old[neighbours[(band * ARMS + arm) * BAND + lane]];
    const Material there = material_at(alloy, state.x, state.y);
    double own[5];
    WEFT_UNROLL
    for (int k = 0; k < 5; ++k) own[k] = weights[((band * ARMS + arm) * 5 + k) * BAND + lane];
    add_to_star(&here, &there, own, &sums);
  }
  double result[2];
  step_star(alloy, &here, &sums, noise_at(key ^ ids[node]), result);
  next[node] = (double2)(result[0], result[1]);
}

#endif

__kernel void step_bands(int first, __global const int* restrict bands, int key_high, int key_low,
                         __global const double2* restrict old, __global double2* restrict next,
                         __global const int* restrict neighbours, __global const double* restrict weights,
                         __global const ulong* restrict ids) {
  const Alloy alloy = ALLOY;
  step_item(&alloy, bands[first + get_group_id(0) / GROUPS_IN_BAND],
            get_group_id(0) % GROUPS_IN_BAND * get_local_size(0) + get_local_id(0),
            upsample((uint)key_high, (uint)key_low), old, next, neighbours, weights, ids);
}

__kernel void pack(int count, __global const int* places, __global const double2* nodes,
                   __global double2* packed) {
  if (get_global_id(0) < count) packed[get_global_id(0)] = nodes[places[get_global_id(0)]];
}

__kernel void unpack(int count, __global const int* places, __global double2* nodes,
                     __global const double2* packed) {
  if (get_global_id(0) < count) nodes[places[get_global_id(0)]] = packed[get_global_id(0)];
}

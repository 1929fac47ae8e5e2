// The multigrid's stages on a device. A group takes TILE_X x TILE_Y nodes of a few planes.

/// The sizes of a level and the planes to work on, as each kernel's first arguments.
#define GRID int cells_x, int cells_y, int pitch, int first_held, int first, int end, int planes_a_group

#define place_in(pitch, cells_y, first_held, i, j, k) \
  (((long)((k) - (first_held)) * ((cells_y) + 1) + (j)) * (pitch) + ROW_OFFSET + (i))

/// Declares this item's node i, j and its planes k to last_k - 1, which are none if it has no node.
#define FIND_NODES                                                                  \
  const int tiles_x = (cells_x - 2) / TILE_X + 1;                                   \
  const int tiles_y = (cells_y - 2) / TILE_Y + 1;                                   \
  const int group = get_group_id(0);                                                \
  const int i = 1 + group % tiles_x * TILE_X + get_local_id(0) % TILE_X;            \
  const int j = 1 + group / tiles_x % tiles_y * TILE_Y + get_local_id(0) / TILE_X;  \
  int k = first + group / tiles_x / tiles_y * planes_a_group;                       \
  const int last_k = i < cells_x && j < cells_y ? min(end, k + planes_a_group) : k; \
  const long plane = (long)pitch * (cells_y + 1);                                   \
  long place = place_in(pitch, cells_y, first_held, i, j, k)

__kernel void relax(GRID, __global double* restrict result, __global const double* restrict u,
                    __global const double* restrict source, double coupling_x, double coupling_y,
                    double coupling_z, double keep, double weight, int colour) {
  FIND_NODES;
  if (k >= last_k) return;
  double below = u[place - plane];
  double centre = u[place];
#pragma unroll 4
  for (; k < last_k; ++k, place += plane) {
    const double above = u[place + plane];
    const double residual = stencil_residual(centre, source[place], u[place - 1] + u[place + 1],
                                             u[place - pitch] + u[place + pitch], below + above, coupling_x,
                                             coupling_y, coupling_z);
    result[place] = fma(colour == BOTH || ((i + j + k) & 1) == colour ? weight : 0, residual, keep * centre);
    below = centre;
    centre = above;
  }
}

/// result = keep result + the transfer of another level's array. The taps of a node are its first node, their
/// count and four weights; those along y follow those along x, and then come those along z.
__kernel void transfer(GRID, __global double* restrict result, double keep,
                       __global const double* restrict from, int from_cells_y, int from_pitch,
                       int from_first_held, __global const double* restrict taps) {
  FIND_NODES;
  __global const double* x = taps + 6 * i;
  __global const double* y = taps + 6 * (cells_x + 1 + j);
  for (; k < last_k; ++k, place += plane) {
    __global const double* z = taps + 6 * (cells_x + cells_y + 2 + k);
    double sum = keep * result[place];
    for (int c = 0; c < (int)z[1]; ++c) {
      for (int b = 0; b < (int)y[1]; ++b) {
        __global const double* row = from + place_in(from_pitch, from_cells_y, from_first_held, (int)x[0],
                                                     (int)y[0] + b, (int)z[0] + c);
        double along_x = 0;
        for (int a = 0; a < (int)x[1]; ++a) along_x = fma(x[2 + a], row[a], along_x);
        sum = fma(y[2 + b] * z[2 + c], along_x, sum);
      }
    }
    result[place] = sum;
  }
}

/// Each group's sum of squares.
__kernel void squares(GRID, __global double* restrict sums, __global const double* restrict values,
                      double scale) {
  __local double of_item[TILE_X * TILE_Y];
  FIND_NODES;
  double sum = 0;
  for (; k < last_k; ++k, place += plane) sum = fma(scale * values[place], scale * values[place], sum);
  of_item[get_local_id(0)] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) > 0) return;
  for (int item = 1; item < TILE_X * TILE_Y; ++item) sum += of_item[item];
  sums[group] = sum;
}

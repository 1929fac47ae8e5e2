// Assembly with a row to each work item, which integrates every element around its vertex and keeps its own
// row of each. No two write to one place, and each sums in the elements' order, so the result is repeatable.

static inline void gather(__global const double4* records, const int* vertices, Corners* corners) {
  WEFT_UNROLL
  for (int r = 0; r < CORNERS; ++r) vstore4(records[vertices[r]], 0, corners->at[r]);
}

static inline void interpolate(const Corners* corners, int q, double* variables) {
  WEFT_UNROLL
  for (int k = 0; k < 4; ++k) {
    variables[k] = corners->at[0][k];
    WEFT_UNROLL
    for (int r = 1; r < CORNERS; ++r) {
      variables[k] = mul_add(value(q, r), corners->at[r][k] - corners->at[0][k], variables[k]);
    }
  }
}

/// The place of a column that is present in a row.
static inline int find_column(__global const int* starts, __global const int* columns, int row, int column) {
  int place = starts[row];
  for (int count = starts[row + 1] - place; count > 1; count -= count / 2) {
    if (columns[place + count / 2] <= column) place += count / 2;
  }
  return place;
}

__kernel void assemble_rows(int row_count, __global const int* rows, __global const int* touch_starts,
                            __global const int* touches, __global const int* element_vertices,
                            __global const double4* positions, __global const double4* flows,
                            __global const double* numbers, int options, int owned,
                            __global const int* inner_starts, __global const int* inner_columns,
                            __global const int* outer_starts, __global const int* outer_columns,
                            __global double* matrix, __global double* load) {
  const int item = get_global_id(0);
  if (item >= row_count) return;
  const int row = rows[item];
  __global double* outer_matrix = matrix + inner_starts[owned];
  double row_load = load[row];

  for (int touch = touch_starts[item]; touch < touch_starts[item + 1]; ++touch) {
    int vertices[CORNERS];
    WEFT_UNROLL
    for (int r = 0; r < CORNERS; ++r) vertices[r] = element_vertices[(size_t)touches[touch] * CORNERS + r];
    Corners cell;
    Corners flow;
    gather(positions, vertices, &cell);
    if (USES_FLOWS) gather(flows, vertices, &flow);

    Coefficients given;
    given.options = options;
    for (int q = 0; q < SAMPLES; ++q) {
      double variables[8];
      interpolate(&cell, q, variables);
      if (USES_FLOWS) interpolate(&flow, q, variables + 4);
      evaluate(numbers, variables, given.at[q]);
    }
    Element element;
    integrate(&cell, &given, &element);

    WEFT_UNROLL
    for (int s = 0; s < CORNERS; ++s) {
      double entry = 0;
      WEFT_UNROLL
      for (int r = 0; r < CORNERS; ++r) {
        if (vertices[r] == row) entry = UPPER_ONLY && s < r ? element.matrix[s][r] : element.matrix[r][s];
      }
      if (vertices[s] == row) row_load += element.load[s];
      if (vertices[s] < owned) {
        matrix[find_column(inner_starts, inner_columns, row, vertices[s])] += entry;
      } else {
        outer_matrix[find_column(outer_starts, outer_columns, row, vertices[s])] += entry;
      }
    }
  }
  load[row] = row_load;
}

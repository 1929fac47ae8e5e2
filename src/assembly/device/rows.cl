// Assembly with a row to each work item, which integrates every element around its vertex and keeps its own
// row of each. No two write to one place, and each sums in the elements' order, so the result is repeatable.
// row_plan.hpp describes the plan. The host defines:
//
//   RING              see `turned` in row_plan.hpp
//   TURNED            the elements are integrated as the plan holds them, with the item's vertex first, so
//                     that the compiler drops all rows but one
//   VERTEX_NUMBERS    how many of x, y, z, u, the flow and the rate are needed
//   STAGED, LOCAL_SUMS    whether the group's vertices, and its sums, are in local memory

#if LOCAL_SUMS
typedef __local double Sum;
#else
typedef __global double Sum;
#endif

#define vertex_of(word) ((word) >> 16 & 0x7fff)
#define sum_of(word) ((word) & 0xffff)

typedef struct {
  __global const double4* positions;
  __global const double4* flows;
  __global const uint* numbers;
  __local double* staged;  // [number][vertex]
  uint count;
} Vertices;

WEFT_FUNCTION void read_vertex(const Vertices* vertices, uint vertex, double* position, double* flow) {
  vstore4(vertices->positions[vertices->numbers[vertex]], 0, position);
  if (VERTEX_NUMBERS > 4) vstore4(vertices->flows[vertices->numbers[vertex]], 0, flow);
}

WEFT_FUNCTION void stage_vertices(const Vertices* vertices) {
  for (uint vertex = get_local_id(0); vertex < vertices->count; vertex += get_local_size(0)) {
    double numbers[8];
    read_vertex(vertices, vertex, numbers, numbers + 4);
    WEFT_UNROLL
    for (int k = 0; k < VERTEX_NUMBERS; ++k) vertices->staged[k * vertices->count + vertex] = numbers[k];
  }
}

WEFT_FUNCTION void gather(const Vertices* vertices, uint vertex, double* position, double* flow) {
  if (!STAGED) {
    read_vertex(vertices, vertex, position, flow);
    return;
  }
  WEFT_UNROLL
  for (int k = 0; k < 4; ++k) {
    position[k] = k < VERTEX_NUMBERS ? vertices->staged[k * vertices->count + vertex] : 0.0;
    if (VERTEX_NUMBERS > 4) flow[k] = vertices->staged[(4 + k) * vertices->count + vertex];
  }
}

WEFT_FUNCTION void interpolate(const Corners* cell, int q, double* variables) {
  WEFT_UNROLL
  for (int k = 0; k < 4; ++k) {
    variables[k] = cell->at[0][k];
    WEFT_UNROLL
    for (int r = 1; r < CORNERS; ++r)
      variables[k] = mul_add(value(q, r), cell->at[r][k] - cell->at[0][k], variables[k]);
  }
}

WEFT_FUNCTION void sample(__global const double* numbers, const Corners* cell, const Corners* flow,
                          Coefficients* given) {
  for (int q = 0; q < (SOURCE_ALONE_VARIES ? POINTS : SAMPLES); ++q) {
    double variables[8];
    double outputs[COEFFICIENT_COUNT];
    interpolate(cell, q, variables);
    if (VERTEX_NUMBERS > 4) interpolate(flow, q, variables + 4);
    evaluate(numbers, variables, SOURCE_ALONE_VARIES ? outputs : given->at[q]);
    if (SOURCE_ALONE_VARIES) given->sources[q] = outputs[SOURCE];
  }
}

/// Puts an element's words back in the order of its corners, and returns the corner that is the item's.
WEFT_FUNCTION int turn_back(uint* words) {
  int own = 0;
  uint turned[CORNERS];
  WEFT_UNROLL
  for (int k = 0; k < CORNERS; ++k) {
    turned[k] = words[k];
    if (k >= 1 && k <= 3) own |= (words[k] >> 31) << (k - 1);
  }
  WEFT_UNROLL
  for (int k = 0; k < CORNERS; ++k) {
    const int corner = (k / RING ^ own / RING) * RING + (k + own) % RING;
    WEFT_UNROLL
    for (int r = 0; r < CORNERS; ++r) words[r] = r == corner ? turned[k] : words[r];
  }
  return own;
}

/// Returns the row's load.
WEFT_FUNCTION double sum_row(uint4 item, __global const uint* next, int stride, const Vertices* vertices,
                             __global const double* numbers, Sum* sums) {
  Corners cell;
  Corners flow;
  Coefficients given;
  const double no_variables[8] = {0};
  if (SAMPLES == 1) evaluate(numbers, no_variables, given.at[0]);
  if (TURNED) gather(vertices, vertex_of(item.z), cell.at[0], flow.at[0]);

  // Each element's words are fetched while the one before it is integrated.
  uint coming[CORNERS];
  WEFT_UNROLL
  for (int k = 1; k < CORNERS; ++k, next += stride) coming[k] = *next;

  double diagonal = 0;
  double load = 0;
  for (uint left = item.y; left > 0; --left) {
    uint words[CORNERS];
    words[0] = item.z;
    WEFT_UNROLL
    for (int k = 1; k < CORNERS; ++k, next += stride) {
      words[k] = coming[k];
      if (left > 1) coming[k] = *next;
    }
    const int own = TURNED ? 0 : turn_back(words);
    WEFT_UNROLL
    for (int r = TURNED; r < CORNERS; ++r) gather(vertices, vertex_of(words[r]), cell.at[r], flow.at[r]);
    if (SAMPLES > 1 || SOURCE_ALONE_VARIES) sample(numbers, &cell, &flow, &given);
    Element element;
    integrate(&cell, &given, &element);

    WEFT_UNROLL
    for (int s = 0; s < CORNERS; ++s) {
      double entry = 0;
      WEFT_UNROLL
      for (int r = 0; r < CORNERS; ++r) {
        if (r == own) entry = UPPER_ONLY && s < r ? element.matrix[s][r] : element.matrix[r][s];
      }
      if (s == own) {
        diagonal += entry;
        load += element.load[s];
      } else {
        sums[sum_of(words[s])] += entry;
      }
    }
  }
  sums[sum_of(item.z)] = diagonal;
  return load;
}

WEFT_FUNCTION void write_out(const Sum* sums, __global const ushort* sources, uint count, bool coalesced,
                             bool add, __global double* values) {
  const uint each = (count + get_local_size(0) - 1) / get_local_size(0);
  const uint step = coalesced ? get_local_size(0) : 1;
  const uint first = get_local_id(0) * (coalesced ? 1 : each);
  const uint end = coalesced ? count : min(count, first + each);
#pragma unroll 4
  for (uint i = first; i < end; i += step) values[i] = sums[sources[i]] + (add ? values[i] : 0.0);
}

__kernel void assemble_rows(__global const uint8* restrict groups, __global const uint* restrict plan,
                            __global const double4* restrict positions,
                            __global const double4* restrict flows, __global const double* restrict numbers,
                            int stride, int coalesced_writes, int add, __global double* restrict values,
                            __global double* scratch, int scratch_size, __local double* shared) {
  const uint8 group = groups[get_group_id(0)];
  const uint item_count = group.s1;
  const uint sum_count = group.s3;
  __global const uint* own_plan = plan + group.s0;
  const Vertices vertices = {positions, flows, own_plan + 4 * item_count, shared, group.s2};
  __global const ushort* sources = (__global const ushort*)(vertices.numbers + vertices.count);
#if LOCAL_SUMS
  Sum* sums = shared + (STAGED ? VERTEX_NUMBERS * vertices.count : 0);
#else
  Sum* sums = scratch + get_group_id(0) * scratch_size;
#endif
  const uint fence = LOCAL_SUMS ? CLK_LOCAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE;

  const uint4 item = ((__global const uint4*)own_plan)[min((uint)get_local_id(0), item_count - 1)];
  if (STAGED) stage_vertices(&vertices);
  for (uint i = get_local_id(0); i < sum_count; i += get_local_size(0)) sums[i] = 0;
  barrier(fence);
  if (get_local_id(0) < item_count) {
    const double load = sum_row(item, plan + item.x, stride, &vertices, numbers, sums);
    values[item.w] = load + (add ? values[item.w] : 0.0);
  }
  barrier(fence);
  write_out(sums, sources, group.s5, coalesced_writes, add, values + group.s4);
  write_out(sums, sources + group.s5, group.s7, coalesced_writes, add, values + group.s6);
}

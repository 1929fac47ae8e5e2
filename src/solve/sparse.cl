// The sparse products and vector work of an iteration. Every group has GROUP items.

/// y = scale (addend + factor M x), where the scale and the addend may be absent. `lanes` items share a row.
__kernel void multiply(int rows, int lanes, __global const int* restrict starts,
                       __global const int* restrict columns, __global const double* restrict values,
                       double factor, __global const double* restrict x, __global const double* addend,
                       __global const double* restrict scale, __global double* y) {
  __local double of_item[GROUP];
  const int item = get_local_id(0);
  const int row = get_group_id(0) * (GROUP / lanes) + item / lanes;
  const int lane = item % lanes;
  double sum = 0;
  if (row < rows) {
    const int end = starts[row + 1];
    for (int k = starts[row] + lane; k < end; k += lanes) sum += values[k] * x[columns[k]];
  }
  of_item[item] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (row >= rows || lane > 0) return;
  for (int other = 1; other < lanes; ++other) sum += of_item[item + other];
  y[row] = (scale ? scale[row] : 1) * ((addend ? addend[row] : 0) + factor * sum);
}

/// y = keep y + constant + factor scale x, where the scale and x may be absent.
__kernel void combine(int size, __global double* y, double keep, double constant_term, double factor,
                      __global const double* scale, __global const double* x) {
  const int i = get_global_id(0);
  if (i >= size) return;
  y[i] = (keep == 0 ? 0 : keep * y[i]) + constant_term + (x ? factor * (scale ? scale[i] : 1) * x[i] : 0);
}

/// Each group's part of the product of x and y, from `sums[first]` on.
__kernel void dot_parts(int size, __global const double* x, __global const double* y, __global double* sums,
                        int first) {
  __local double of_item[GROUP];
  const int item = get_local_id(0);
  double sum = 0;
  for (long i = get_global_id(0); i < size; i += get_global_size(0)) sum += x[i] * y[i];
  of_item[item] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item > 0) return;
  for (int other = 1; other < GROUP; ++other) sum += of_item[other];
  sums[first + get_group_id(0)] = sum;
}

// The 7-point stencil, in the subset common to C++ and OpenCL C. The equation is divided by its diagonal.

/// The residual at a node. Each of `along_x`, `along_y` and `along_z` is the sum of two neighbours.
WEFT_FUNCTION Real stencil_residual(Real u, Real source, Real along_x, Real along_y, Real along_z,
                                    Real coupling_x, Real coupling_y, Real coupling_z) {
  return mul_add(coupling_x, along_x, mul_add(coupling_y, along_y, mul_add(coupling_z, along_z, source - u)));
}

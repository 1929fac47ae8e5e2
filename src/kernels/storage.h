// What kernels/integrate.h asks of an includer on the host: where a cell's numbers are kept.
// NOLINTBEGIN(modernize-*)

struct Corners {
  Real at[CORNERS][4];
};

struct Element {
  Row matrix[CORNERS][ROW_PACKS];
  Real load[CORNERS];
};

WEFT_FUNCTION bool has_option(const Coefficients* given, Option option) {
  return (given->options & option) != 0;
}

// NOLINTEND(modernize-*)

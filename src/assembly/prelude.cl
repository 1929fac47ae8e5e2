// What kernels/integrate.h asks of its includer, for a device: one cell to a work item. The host puts the
// shape's sizes and tables before this.

typedef double Real;
typedef double Row;
#define ROW_PACKS CORNERS

#define WEFT_FUNCTION static inline
#define WEFT_UNROLL _Pragma("unroll")

#define mul_add(a, b, c) fma((double)(a), (double)(b), (double)(c))
#define mul_sub(a, b, c) mul_add(a, b, -(c))
#define choose(which, yes, no) ((which) ? (yes) : (no))

#define weight(q) WEIGHTS[q]
#define value(q, r) VALUES[q][r]
#define slope(q, axis, r) SLOPES[q][axis][r]
#define value_row value
#define slope_row slope
#define entry_of(row, r) (row)[r]

typedef struct {
  Real at[SAMPLES][COEFFICIENT_COUNT];
  int options;
} Coefficients;

#define coefficient(given, which, q) (given)->at[SAMPLES == 1 ? 0 : (q)][which]

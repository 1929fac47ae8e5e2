// The geometry of a cell on each SIMD lane, for any element. Highway includes this file once for each
// instruction set.
#if defined(WEFT_BATCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_BATCH_INL
#undef WEFT_BATCH_INL
#else
#define WEFT_BATCH_INL
#endif

#include "assembly/cell_runs.hpp"
#include "base/pack-inl.hpp"
#include "expression/evaluator.hpp"
#include "mesh/mapping.hpp"

// NOLINTBEGIN(*-c-arrays): vectors lose their alignment in other containers.
HWY_BEFORE_NAMESPACE();
namespace weft::assembly::HWY_NAMESPACE {
using namespace base::HWY_NAMESPACE;

struct Space {
  using Real = Pack;
  static constexpr int DIMENSION = 3;
#include "kernels/jacobian.h"
};

/// Of the finest rule.
inline constexpr int most_batch_points = 64;

/// Some cells of a run. The last batch is padded with copies of its last cell, and no lane affects another. A
/// cell in the plane has the z axis as its third.
class Batch {
 public:
  struct Geometry {
    Pack offset[3];  ///< from node 0
    Pack weight;
    Pack normal[3], thickness;  ///< on a side: outward, and the cell's volume over the side's area
  };

  /// Without `positions`, an affine cell has only the arms of its corners, and no offsets.
  Batch(const mesh::Mesh& mesh, const CellRun& run, const RunRule& rule, bool positions = true)
      : nodes(nodes_of(run.shape, rule.order)),
        points(count_of(rule.points)),
        mesh_(mesh),
        run_(run),
        rule_(rule),
        has_offsets_(positions || !run.is_affine || mesh.axisymmetric) {
    for (int q = 0; q < points && run.is_affine; ++q) {
      corner_weights_[q] = {};
      for (int r = 0; r < nodes; ++r) {
        const CornerSet parents = rule.order == 1 ? 1U << r : quadratic_nodes(run.shape).parents[r];
        for (unsigned left = parents; left != 0; left &= left - 1)
          corner_weights_[q][std::countr_zero(left)] += basis(q).value[r] / std::popcount(parents);
      }
    }
  }

  const Basis& basis(int q) const { return rule_.points[q].basis; }
  /// The gradient of each reference coordinate.
  WEFT_INLINE const auto& inverse_at(int q) const { return inverses_[run_.is_affine ? 0 : q]; }

  /// Takes the run's cells from `first` on.
  void start(Index first) {
    count = std::min(lanes, count_of(run_.cells) - first);
    for (int lane = 0; lane < lanes; ++lane) {
      cells[lane] = run_.cells[first + std::min(lane, count - 1)];
      nodes_of_lane[lane] = mesh_.blocks[run_.shape][cells[lane]].data();
    }
    const int shaping = has_offsets_ ? nodes : mesh_.dimension + 1;
    for (int r = 0; r < shaping; ++r) {
      for (int lane = 0; lane < lanes; ++lane) {
        const Point& point = mesh_.points[nodes_of_lane[lane][r]];
        for (int d = 0; d < 3; ++d) lane_of(arms[r][d], lane) = point[d];
      }
    }
    for (int d = 0; d < 3; ++d) {
      origin[d] = arms[0][d];
      for (int r = 0; r < shaping; ++r) arms[r][d] = arms[r][d] - origin[d];
    }
    Pack measure = 0.0;
    for (int q = 0; q < points; ++q) measure_at(q, measure);
  }

  /// One component of a field that is [node][stride], at each node.
  void gather(const double* field, std::size_t stride, int component, Pack* values) const {
    for (int lane = 0; lane < lanes; ++lane) {
      for (int r = 0; r < nodes; ++r)
        lane_of(values[r], lane) = field[nodes_of_lane[lane][r] * stride + component];
    }
  }

  /// Gives an evaluator x, y and z, as [point][lane]. Off the inside of a cell they are a hair's breadth
  /// towards it, where a formula that jumps has the cell's value.
  void put_positions(expression::Evaluator& evaluator) const {
    const bool is_inside = run_.side < 0 && rule_.points[0].weight != 0;
    for (int d = 0; d < 3; ++d) {
      Pack centre = 0.0;
      for (int r = 1; r < nodes && !is_inside; ++r) centre = mul_add(1.0 / nodes, arms[r][d], centre);
      for (int q = 0; q < points; ++q) {
        const Pack offset =
            is_inside ? at[q].offset[d] : mul_add(mesh::hair, centre - at[q].offset[d], at[q].offset[d]);
        store(origin[d] + offset, evaluator.input(d) + q * lanes);
      }
    }
  }

  /// A gradient in real coordinates, from that in the reference ones.
  template <class Slope>
  WEFT_INLINE void push_forward(int q, const Slope* slopes, Pack* gradient) const {
    const auto& inverse = inverse_at(q);
    WEFT_UNROLL
    for (int d = 0; d < 3; ++d)
      gradient[d] =
          mul_add(slopes[0], inverse[0][d], mul_add(slopes[1], inverse[1][d], slopes[2] * inverse[2][d]));
  }

  WEFT_INLINE void gradient_of_node(int q, int r, Pack* gradient) const {
    const double slopes[3]{basis(q).gradient[0][r], basis(q).gradient[1][r], basis(q).gradient[2][r]};
    push_forward(q, slopes, gradient);
  }

  /// The value and the gradient of a field. They are found from differences, which keeps their digits.
  WEFT_INLINE Pack interpolate(int q, const Pack* values, Pack* gradient) const {
    const Basis& functions = basis(q);
    Pack value = 0.0;
    Pack slopes[3]{0.0, 0.0, 0.0};
    for (int r = 1; r < nodes; ++r) {
      const Pack rise = values[r] - values[0];
      value = mul_add(functions.value[r], rise, value);
      WEFT_UNROLL
      for (int axis = 0; axis < 3; ++axis)
        slopes[axis] = mul_add(functions.gradient[axis][r], rise, slopes[axis]);
    }
    push_forward(q, slopes, gradient);
    return values[0] + value;
  }

  /// The transpose: sets `terms[r]` to value times a node's shape function, plus flux . its gradient.
  WEFT_INLINE void test(int q, Pack value, const Pack* flux, Pack* terms) const {
    const Basis& functions = basis(q);
    Pack pulled[3];
    WEFT_UNROLL
    for (int axis = 0; axis < 3; ++axis) pulled[axis] = Space::dot_product(inverse_at(q)[axis], flux);
    for (int r = 0; r < nodes; ++r)
      terms[r] = mul_add(
          functions.value[r], value,
          mul_add(functions.gradient[0][r], pulled[0],
                  mul_add(functions.gradient[1][r], pulled[1], functions.gradient[2][r] * pulled[2])));
  }

  /// The same for several components, times the point's weight, and added to their sums.
  template <int Components>
  WEFT_INLINE void add_tested(int q, const Pack* values, const Pack (*fluxes)[3],
                              Pack (*sums)[max_nodes]) const {
    const Basis& functions = basis(q);
    Pack factors[Components][4];
    WEFT_UNROLL
    for (int k = 0; k < Components; ++k) {
      factors[k][3] = at[q].weight * values[k];
      WEFT_UNROLL
      for (int axis = 0; axis < 3; ++axis)
        factors[k][axis] = at[q].weight * Space::dot_product(inverse_at(q)[axis], fluxes[k]);
    }
    for (int r = 0, end = nodes; r < end; ++r) {
      const Pack own[4]{functions.gradient[0][r], functions.gradient[1][r], functions.gradient[2][r],
                        functions.value[r]};
      WEFT_UNROLL
      for (int k = 0; k < Components; ++k)
        sums[k][r] =
            mul_add(own[0], factors[k][0],
                    mul_add(own[1], factors[k][1],
                            mul_add(own[2], factors[k][2], mul_add(own[3], factors[k][3], sums[k][r]))));
    }
  }

  /// The lowest of a lane's nodes is always an owned one, which makes its thread the cell's own.
  Index lowest_node(int lane) const {
    return *std::min_element(nodes_of_lane[lane], nodes_of_lane[lane] + nodes);
  }

  const int nodes, points;
  int count = 0;  ///< of the lanes that are no copies
  Index cells[lanes];
  const Index* nodes_of_lane[lanes];
  Pack origin[3], arms[max_nodes][3];
  Geometry at[most_batch_points];

 private:
  /// `measure` is |det J|, which an affine cell finds only once.
  WEFT_INLINE void measure_at(int q, Pack& measure) {
    Geometry& here = at[q];
    const Basis& functions = basis(q);
    const int axes = mesh_.dimension;
    const int shaping = run_.is_affine ? axes + 1 : nodes;
    if (has_offsets_) {
      const double* weights = run_.is_affine ? corner_weights_[q].data() : functions.value.data();
      Pack offset[3]{0.0, 0.0, 0.0};
      for (int r = 1; r < shaping; ++r) {
        WEFT_UNROLL
        for (int d = 0; d < 3; ++d) offset[d] = mul_add(weights[r], arms[r][d], offset[d]);
      }
      std::copy_n(offset, 3, here.offset);
    }
    if (!run_.is_affine || q == 0) {
      Pack tangents[3][3];
      for (int axis = 0; axis < 3; ++axis) {
        for (int d = 0; d < 3; ++d) {
          Pack sum = axis == axes ? Pack(d == 2 ? 1.0 : 0.0) : run_.is_affine ? arms[axis + 1][d] : Pack(0.0);
          for (int r = 1; r < shaping && !run_.is_affine; ++r)
            sum = mul_add(functions.gradient[axis][r], arms[r][d], sum);
          tangents[axis][d] = sum;
        }
      }
      const Space::Jacobian jacobian = Space::jacobian_of(tangents);
      Space::invert_jacobian(&jacobian, inverses_[q]);
      measure = fabs(jacobian.determinant);
    }
    here.weight = rule_.points[q].weight * measure;
    if (mesh_.axisymmetric) {
      const Pack radius = origin[0] + here.offset[0];
      here.weight = here.weight * (2 * std::numbers::pi) *
                    choose(radius < mesh_.least_radius(), mesh_.least_radius(), radius);
    }
    if (run_.side < 0) return;
    push_forward(q, rule_.area.data(), here.normal);
    const Pack stretch = sqrt(Space::dot_product(here.normal, here.normal));
    for (Pack& component : here.normal) component = component / stretch;
    here.weight = here.weight * stretch;
    here.thickness = rule_.thickness / stretch;
  }

  const mesh::Mesh& mesh_;
  const CellRun& run_;
  const RunRule& rule_;
  bool has_offsets_;
  Pack inverses_[most_batch_points][3][3];
  std::array<double, 4> corner_weights_[most_batch_points];  ///< of an affine cell, at each point
};

}  // namespace weft::assembly::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
// NOLINTEND(*-c-arrays)

#endif

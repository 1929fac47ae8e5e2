// A batch of cells with a law's sites and a field's jets. Highway includes this file once for each
// instruction set.
#if defined(WEFT_SYSTEM_BATCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_SYSTEM_BATCH_INL
#undef WEFT_SYSTEM_BATCH_INL
#else
#define WEFT_SYSTEM_BATCH_INL
#endif

#include "assembly/batch-inl.hpp"
#include "assembly/laws-inl.hpp"
#include "kernels/element.hpp"

// NOLINTBEGIN(*-c-arrays): the laws' texts take them.
HWY_BEFORE_NAMESPACE();
namespace weft::assembly::HWY_NAMESPACE {

template <Law L, int Dimension>
class SystemBatch : public Batch {
 public:
  using Text = LawText<L, Dimension, Pack>;
  static constexpr int components = components_of(L, Dimension);
  static constexpr bool is_linear = info_of(L).is_linear;

  /// `has_hessians` says that the rule is the element's own.
  SystemBatch(const SystemSweep& sweep, const RunRule& rule, bool has_hessians)
      : Batch(sweep.mesh, sweep.run, rule, sweep.program.variables != 0 || !is_linear),
        has_laplacians(!is_linear && has_hessians && sweep.run.side < 0 && sweep.mesh.order() == 2),
        sweep_(sweep),
        evaluator_(sweep.program, points * lanes, sweep.simd),
        hessians_(hessians_of(sweep.run.shape)) {
    for (int which = 0; which < MOST_COEFFICIENTS; ++which) coefficients_[which] = evaluator_.output(which);
  }

  void start(Index first, bool with_field = true) {
    Batch::start(first);
    if (sweep_.program.variables != 0) {
      put_positions(evaluator_);
      evaluator_.run(points * lanes);
    }
    for (int k = 0; k < components && with_field; ++k) gather(sweep_.u.data(), components, k, field_[k]);
  }

  double uniform_coefficient(int which) const { return *coefficients_[which]; }

  WEFT_INLINE void find_site(int q, typename Text::Site& site) const {
    WEFT_UNROLL_NODES
    for (int which = 0; which < MOST_COEFFICIENTS; ++which)
      site.coefficient[which] = load<Pack>(coefficients_[which] + q * lanes);
    site.inverse_radius = site.on_axis = site.layer = 0.0;
    if (Dimension == 2 && sweep_.mesh.axisymmetric) {
      const Pack radius = origin[0] + at[q].offset[0];
      const Mask is_on_axis = radius < 1e-9 * sweep_.mesh.bounds.extent();
      site.inverse_radius = choose(is_on_axis, 0.0, 1.0 / radius);
      site.on_axis = choose(is_on_axis, 1.0, 0.0);
    }
    const int order = sweep_.mesh.order();
    for (int d = 0; d < 3; ++d) site.normal[d] = sweep_.run.side >= 0 ? at[q].normal[d] : 0.0;
    if (sweep_.run.side >= 0) site.layer = at[q].thickness / (2.0 * (order + 1) * (order + 1));
    if constexpr (!is_linear) find_metric(q, site.metric);
  }

  /// Of each shape function. On a curved cell the map has second derivatives too.
  void find_laplacians(int q, const typename Text::Site& site, Pack* laplacians) const {
    Pack products[6];
    for (int a = 0; a < 3; ++a) {
      for (int b = a; b < 3; ++b)
        products[symmetric_place(a, b)] =
            (a == b ? 1.0 : 2.0) * Space::dot_product(inverse_at(q)[a], inverse_at(q)[b]);
    }
    Pack of_map[3]{-site.inverse_radius, 0.0, 0.0};
    for (int r = 0; r < nodes; ++r) {
      laplacians[r] = 0.0;
      for (int k = 0; k < 6; ++k) laplacians[r] = mul_add(hessians_[q][r][k], products[k], laplacians[r]);
      for (int d = 0; d < 3 && !sweep_.run.is_affine; ++d)
        of_map[d] = mul_add(laplacians[r], arms[r][d], of_map[d]);
    }
    Pack corrections[max_nodes];
    test(q, 0.0, of_map, corrections);
    for (int r = 0; r < nodes; ++r) laplacians[r] = laplacians[r] - corrections[r];
  }

  /// Round an axis, the radial component of a vector's Laplacian has -u / r^2 too.
  WEFT_INLINE Pack hoop_part(const typename Text::Site& site, int component) const {
    return has_laplacians && component == 0 ? -site.inverse_radius * site.inverse_radius : 0.0;
  }

  WEFT_INLINE void find_jet(int q, const typename Text::Site& site, typename Text::Jet& jet) const {
    WEFT_UNROLL
    for (int k = 0; k < components; ++k) jet.value[k] = interpolate(q, field_[k], jet.gradient[k]);
    if constexpr (!is_linear) {
      Pack laplacians[max_nodes];
      if (has_laplacians) find_laplacians(q, site, laplacians);
      for (int k = 0; k < Dimension; ++k) {
        jet.laplacian[k] = hoop_part(site, k) * jet.value[k];
        for (int r = 1; r < nodes && has_laplacians; ++r)
          jet.laplacian[k] = mul_add(laplacians[r], field_[k][r] - field_[k][0], jet.laplacian[k]);
      }
    }
  }

  const bool has_laplacians;

 private:
  /// A simplex has the gradients of all its corners' weights in it, so that their order does not matter.
  void find_metric(int q, Pack (*metric)[3]) const {
    const Shape shape = sweep_.run.shape;
    const int simplex = is_affine(shape) ? Dimension : shape == Shape::prism ? 2 : 0;
    const double nodes_to_edge = sweep_.mesh.order() * sweep_.mesh.order();
    const auto& inverse = inverse_at(q);
    Pack last[3]{0.0, 0.0, 0.0};
    for (int d = 0; d < Dimension; ++d) {
      for (int axis = 0; axis < simplex; ++axis) last[d] = last[d] + inverse[axis][d];
    }
    for (int d = 0; d < Dimension; ++d) {
      for (int e = 0; e < Dimension; ++e) {
        Pack sum = 2.0 * last[d] * last[e];
        for (int axis = 0; axis < Dimension; ++axis)
          sum = mul_add((axis < simplex                         ? 2.0
                         : shape == Shape::pyramid && axis == 2 ? 4.0
                                                                : 1.0) *
                            inverse[axis][d],
                        inverse[axis][e], sum);
        metric[d][e] = nodes_to_edge * sum;
      }
    }
  }

  const SystemSweep& sweep_;
  expression::Evaluator evaluator_;
  const Hessians& hessians_;
  const double* coefficients_[MOST_COEFFICIENTS];
  Pack field_[components][max_nodes];
};

/// A linear law in a uniform material, which is three numbers.
template <int Dimension>
class Isotropic {
 public:
  template <Law L>
  explicit Isotropic(const SystemBatch<L, Dimension>& batch) {
    using Text = LawText<L, Dimension, double>;
    typename Text::Site site{};
    for (int which = 0; which < FIRST_LOAD; ++which)
      site.coefficient[which] = batch.uniform_coefficient(which);
    typename Text::Jet unit{};
    unit.gradient[1][0] = unit.gradient[1][1] = 1;
    typename Text::SystemTerms terms{};
    Text::integrand(&site, &unit, &terms);
    straight_ = terms.gradient[0][0];
    crossed_ = terms.gradient[0][1];
    diagonal_ = terms.gradient[1][0];
  }

  /// From the integrals of the products of two shape functions' derivatives. Both are [column][row].
  template <class Products, class Real>
  WEFT_INLINE void find_block(const Products& products, Real* block) const {
    Real trace = products[0][0];
    WEFT_UNROLL
    for (int d = 1; d < Dimension; ++d) trace = trace + products[d][d];
    WEFT_UNROLL_NODES
    for (int k = 0; k < Dimension * Dimension; ++k) {
      const int column = k / Dimension;
      const int row = k % Dimension;
      block[k] = row == column ? mul_add(straight_ + crossed_, products[row][row], diagonal_ * trace)
                               : mul_add(straight_, products[column][row], crossed_ * products[row][column]);
    }
  }

 private:
  double straight_, crossed_, diagonal_;
};

}  // namespace weft::assembly::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
// NOLINTEND(*-c-arrays)

#endif

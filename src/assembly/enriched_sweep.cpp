#include "assembly/enriched_sweep.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "assembly/enriched_sweep.cpp"
#include <hwy/foreach_target.h>

#include "assembly/batch-inl.hpp"

// NOLINTBEGIN(*-c-arrays): vectors lose their alignment in other containers.
HWY_BEFORE_NAMESPACE();
namespace weft::assembly::HWY_NAMESPACE {
namespace {

template <int Moments>
class EnrichedKernel {
 public:
  explicit EnrichedKernel(const EnrichedSweep& sweep)
      : sweep_(sweep),
        batch_(sweep.mesh, sweep.run, sweep.rule),
        evaluator_(sweep.program, batch_.points * lanes, sweep.simd),
        corners_(corners_of(sweep.run.shape)),
        sums_each_(sweep.pass == EnrichedPass::diagonal ? 6 : sweep.width) {
    for (int which = 0; which < term_count; ++which) terms_[which] = evaluator_.output(which);
    const auto has = [&](int first, int count) {
      for (int which = first; which < first + count; ++which) {
        if (!sweep.program.is_constant(which) || *terms_[which] != 0) return true;
      }
      return false;
    };
    flows_ = has(term_b, 3);
    has_lower_terms_ = has(term_a, 7);
  }

  void run() {
    for (Index first = 0; first < count_of(sweep_.run.cells); first += lanes) {
      batch_.start(first);
      if (sweep_.program.variables != 0) evaluate_terms();
      for (int k = 0; k < sweep_.width && !sweep_.operand.empty(); ++k)
        batch_.gather(sweep_.operand.data(), sweep_.width, k, operand_[k]);
      for (int k = 0; k < sums_each_; ++k) std::fill_n(sums_[k], batch_.nodes, Pack(0.0));
      if (!sweep_.operand.empty()) move_operand_to_origin();
      for (int q = 0; q < batch_.points; ++q) add_point(q);
      if (sweep_.pass != EnrichedPass::diagonal) move_sums_to_nodes();
      scatter();
    }
  }

 private:
  /// The terms at one point, with its weight in them.
  struct Medium {
    Pack k[3][3], a[3], b[3], c;
  };

  void evaluate_terms() {
    batch_.put_positions(evaluator_);
    if ((sweep_.program.variables >> static_cast<int>(expression::Variable::u)) != 0) {
      Pack values[max_nodes];
      batch_.gather(sweep_.u.data(), 1, 0, values);
      for (int q = 0; q < batch_.points; ++q) {
        Pack gradient[3];
        store(batch_.interpolate(q, values, gradient),
              evaluator_.input(static_cast<int>(expression::Variable::u)) + q * lanes);
        for (int d = 0; d < 3; ++d)
          store(gradient[d],
                evaluator_.input(static_cast<int>(expression::Variable::flow_x) + d) + q * lanes);
      }
    }
    evaluator_.run(batch_.points * lanes);
  }

  WEFT_INLINE Pack term(int which, int q) const { return load<Pack>(terms_[which] + q * lanes); }

  /// On a side, a flow b makes the other terms those of an inlet.
  WEFT_INLINE Pack weight_at(int q) const {
    if (sweep_.run.side < 0 || !flows_) return batch_.at[q].weight;
    const Pack flow[3]{term(term_b, q), term(term_b + 1, q), term(term_b + 2, q)};
    const Pack outflow = Space::dot_product(flow, batch_.at[q].normal);
    return batch_.at[q].weight * 0.5 * (fabs(outflow) - outflow);
  }

  WEFT_INLINE void find_medium(int q, Medium& medium) const {
    const Pack weight = weight_at(q);
    WEFT_UNROLL
    for (int d = 0; d < 3; ++d) {
      WEFT_UNROLL
      for (int e = d; e < 3; ++e)
        medium.k[d][e] = medium.k[e][d] = weight * term(term_k + symmetric_place(d, e), q);
      medium.a[d] = weight * term(term_a + d, q);
      medium.b[d] = sweep_.run.side < 0 ? weight * term(term_b + d, q) : 0.0;
    }
    medium.c = weight * term(term_c, q);
    if (flows_ && sweep_.is_stabilised && sweep_.run.side < 0) add_streamline_diffusion(q, medium);
  }

  /// As much as SUPG would. It fades with the square of the cell's Peclet number.
  void add_streamline_diffusion(int q, Medium& medium) const {
    Pack along[max_nodes];
    batch_.test(q, 0.0, medium.b, along);
    Pack rate = 0.0;
    for (int r = 0; r < batch_.nodes; ++r) rate = rate + fabs(along[r]);
    Pack direction[3];
    const Pack speed = sqrt(Space::dot_product(medium.b, medium.b));
    for (int d = 0; d < 3; ++d) direction[d] = medium.b[d] / speed;
    Pack own = 0.0;
    for (int d = 0; d < 3; ++d) own = mul_add(direction[d], Space::dot_product(medium.k[d], direction), own);
    const Pack upwind = speed * (speed / rate);
    const Pack added = upwind * (upwind / (upwind + 3.0 * fabs(own)));
    for (int d = 0; d < 3; ++d) {
      for (int e = 0; e < 3; ++e)
        medium.k[d][e] = medium.k[d][e] + choose(0.0 < upwind, added * direction[d] * direction[e], 0.0);
    }
  }

  // The loops over the points take the moments about node 0, and so need no lever for each node.
  void move_operand_to_origin() {
    for (int r = corners_; r < batch_.nodes; ++r) {
      for (int d = 0; d < Moments; ++d)
        operand_[0][r] = operand_[0][r] - operand_[1 + d][r] * batch_.arms[r][d];
    }
  }
  void move_sums_to_nodes() {
    for (int r = corners_; r < batch_.nodes; ++r) {
      for (int d = 0; d < Moments; ++d) sums_[1 + d][r] = sums_[1 + d][r] - sums_[0][r] * batch_.arms[r][d];
    }
  }

  WEFT_INLINE Pack interpolate(int q, Pack* gradient) const {
    const Basis& basis = batch_.basis(q);
    Pack value = 0.0;
    Pack slopes[3]{0.0, 0.0, 0.0};
    Pack own[3]{0.0, 0.0, 0.0};
    for (int r = 1; r < batch_.nodes; ++r) {
      Pack rise = operand_[0][r] - operand_[0][0];
      if (r >= corners_) {
        WEFT_UNROLL
        for (int d = 0; d < Moments; ++d) {
          rise = mul_add(operand_[1 + d][r], batch_.at[q].offset[d], rise);
          own[d] = mul_add(basis.value[r], operand_[1 + d][r], own[d]);
        }
      }
      value = mul_add(basis.value[r], rise, value);
      WEFT_UNROLL
      for (int axis = 0; axis < 3; ++axis)
        slopes[axis] = mul_add(basis.gradient[axis][r], rise, slopes[axis]);
    }
    batch_.push_forward(q, slopes, gradient);
    WEFT_UNROLL
    for (int d = 0; d < Moments; ++d) gradient[d] = gradient[d] + own[d];
    return operand_[0][0] + value;
  }

  WEFT_INLINE void test(int q, Pack value, const Pack* flux) {
    Pack terms[max_nodes];
    batch_.test(q, value, flux, terms);
    for (int r = 0; r < corners_; ++r) sums_[0][r] = sums_[0][r] + terms[r];
    for (int r = corners_; r < batch_.nodes; ++r) {
      sums_[0][r] = sums_[0][r] + terms[r];
      WEFT_UNROLL
      for (int d = 0; d < Moments; ++d)
        sums_[1 + d][r] = mul_add(terms[r], batch_.at[q].offset[d],
                                  mul_add(batch_.basis(q).value[r], flux[d], sums_[1 + d][r]));
    }
  }

  void add_diagonal(int q, const Medium& medium) {
    const Pack reaction = 0.5 * (medium.c + fabs(medium.c));
    for (int r = corners_; r < batch_.nodes; ++r) {
      const double shape = batch_.basis(q).value[r];
      Pack slope[3];
      batch_.gradient_of_node(q, r, slope);
      Pack values[3];
      Pack gradients[3][3];
      WEFT_UNROLL
      for (int i = 0; i < Moments + (Moments == 0 ? 1 : 0); ++i) {
        const Pack lever = Moments == 0 ? 1.0 : batch_.at[q].offset[i] - batch_.arms[r][i];
        values[i] = shape * lever;
        for (int d = 0; d < 3; ++d)
          gradients[i][d] = mul_add(lever, slope[d], Moments > 0 && d == i ? shape : 0.0);
        Pack flux[3];
        for (int d = 0; d < 3; ++d) flux[d] = Space::dot_product(medium.k[d], gradients[i]);
        for (int j = 0; j <= i; ++j) {
          Pack& sum = sums_[symmetric_place(i, j)][r];
          sum = mul_add(reaction * values[i], values[j], sum + Space::dot_product(flux, gradients[j]));
        }
      }
    }
  }

  WEFT_INLINE void add_point(int q) {
    Pack flux[3];
    if (sweep_.pass == EnrichedPass::load) {
      const Pack weight = weight_at(q);
      for (int d = 0; d < 3; ++d) flux[d] = weight * term(term_flux + d, q);
      return test(q, weight * term(term_f, q), flux);
    }
    Medium medium;
    find_medium(q, medium);
    if (sweep_.pass == EnrichedPass::diagonal) return add_diagonal(q, medium);
    Pack gradient[3];
    const Pack value = interpolate(q, gradient);
    for (int d = 0; d < 3; ++d) flux[d] = Space::dot_product(medium.k[d], gradient);
    if (sweep_.pass == EnrichedPass::energy) {
      sums_[0][0] = mul_add(0.5 * (medium.c + fabs(medium.c)) * value, value,
                            sums_[0][0] + Space::dot_product(flux, gradient));
      return;
    }
    Pack scalar = 0.0;
    if (has_lower_terms_) {
      const bool is_transposed = sweep_.pass == EnrichedPass::transposed;
      for (int d = 0; d < 3; ++d) flux[d] = mul_add((is_transposed ? medium.b : medium.a)[d], value, flux[d]);
      scalar = mul_add(medium.c, value, Space::dot_product(is_transposed ? medium.a : medium.b, gradient));
    }
    test(q, scalar, flux);
  }

  void scatter() {
    const auto is_mine = [&](Index node) { return node >= sweep_.first_node && node < sweep_.end_node; };
    for (int lane = 0; lane < batch_.count; ++lane) {
      if (sweep_.pass == EnrichedPass::energy) {
        if (is_mine(batch_.lowest_node(lane))) sweep_.sums[batch_.cells[lane]] += lane_of(sums_[0][0], lane);
        continue;
      }
      for (int r = 0; r < batch_.nodes; ++r) {
        const std::size_t node = batch_.nodes_of_lane[lane][r];
        if (!is_mine(static_cast<Index>(node))) continue;
        for (int k = 0; k < (r < corners_ ? 1 : sums_each_); ++k)
          sweep_.sums[node * sums_each_ + k] += lane_of(sums_[k][r], lane);
      }
    }
  }

  const EnrichedSweep& sweep_;
  Batch batch_;
  expression::Evaluator evaluator_;
  int corners_, sums_each_;
  const double* terms_[term_count];
  bool flows_, has_lower_terms_;
  Pack operand_[4][max_nodes], sums_[6][max_nodes];
};

void enriched_loop(const EnrichedSweep& sweep) {
  if (sweep.width == 1) return EnrichedKernel<0>(sweep).run();
  sweep.width == 3 ? EnrichedKernel<2>(sweep).run() : EnrichedKernel<3>(sweep).run();
}

}  // namespace
}  // namespace weft::assembly::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
// NOLINTEND(*-c-arrays)

#if HWY_ONCE
namespace weft::assembly {

void sweep_enriched(const EnrichedSweep& sweep) { WEFT_SIMD_VERSION(sweep.simd, enriched_loop)(sweep); }

}  // namespace weft::assembly
#endif

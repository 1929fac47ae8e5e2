#include "assembly/system_sweep.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "assembly/system_sweep.cpp"
#include <hwy/foreach_target.h>

#include "assembly/system_batch-inl.hpp"

// NOLINTBEGIN(*-c-arrays): vectors lose their alignment in other containers.
HWY_BEFORE_NAMESPACE();
namespace weft::assembly::HWY_NAMESPACE {
namespace {

template <Law L, int Dimension>
struct Residual {
  using Cells = SystemBatch<L, Dimension>;
  using Text = typename Cells::Text;

  static void run(const SystemSweep& sweep, std::span<double> residual) {
    RunRule rule(sweep.run, sweep.mesh.order(), mesh::Accuracy::assembly);
    const bool is_at_rest = sweep.u.empty();
    if (Cells::is_linear && sweep.run.side < 0 && sweep.run.is_affine && sweep.program.variables == 0 &&
        !sweep.mesh.axisymmetric)
      is_at_rest ? rule.average() : rule.lower(sweep.run.shape);
    Cells batch(sweep, rule, true);
    for (Index first = 0; first < count_of(sweep.run.cells); first += lanes) {
      batch.start(first, !is_at_rest);
      Pack sums[Cells::components][max_nodes];
      for (Pack* of_component : sums) std::fill_n(of_component, batch.nodes, Pack(0.0));
      for (int q = 0; q < batch.points; ++q) add_point(batch, q, sweep.run.side >= 0, is_at_rest, sums);
      for (int lane = 0; lane < batch.count; ++lane) {
        for (int r = 0; r < batch.nodes; ++r) {
          const Index node = batch.nodes_of_lane[lane][r];
          if (node < sweep.first_node || node >= sweep.end_node) continue;
          for (int k = 0; k < Cells::components; ++k)
            residual[std::size_t{Cells::components} * node + k] += lane_of(sums[k][r], lane);
        }
      }
    }
  }

  static WEFT_INLINE void add_point(const Cells& batch, int q, bool on_side, bool is_at_rest,
                                    Pack (*sums)[max_nodes]) {
    typename Text::Site site;
    typename Text::Jet jet;
    typename Text::SystemTerms terms;
    std::fill_n(terms.gradient[0], 12, Pack(0.0));
    batch.find_site(q, site);
    if (is_at_rest) {
      std::fill_n(reinterpret_cast<Pack*>(&jet), sizeof(jet) / sizeof(Pack), Pack(0.0));
    } else {
      batch.find_jet(q, site, jet);
    }
    on_side ? Text::boundary_integrand(&site, &jet, &terms) : Text::integrand(&site, &jet, &terms);
    batch.template add_tested<Cells::components>(q, terms.value, terms.gradient, sums);
  }
};

template <Law L, int Dimension>
struct Derivation {
  using Cells = SystemBatch<L, Dimension>;
  using Text = typename Cells::Text;
  static constexpr int width = info_of(L).derived;

  static void run(const SystemSweep& sweep, std::span<const double> projection, fem::CellValues& values) {
    const RunRule rule(sweep.run, sweep.mesh.order(),
                       projection.empty() ? mesh::Accuracy::nodes : mesh::Accuracy::assembly);
    Cells batch(sweep, rule, !projection.empty());
    for (Index first = 0; first < count_of(sweep.run.cells); first += lanes) {
      batch.start(first);
      Pack at_points[max_points][width];
      for (int q = 0; q < batch.points; ++q) {
        typename Text::Site site;
        typename Text::Jet jet;
        batch.find_site(q, site);
        batch.find_jet(q, site, jet);
        Text::derive(&site, &jet, at_points[q]);
      }
      Pack projected[max_nodes][width];
      for (int r = 0; r < batch.nodes && !projection.empty(); ++r) {
        std::fill_n(projected[r], width, Pack(0.0));
        for (int q = 0; q < batch.points; ++q) {
          for (int k = 0; k < width; ++k)
            projected[r][k] = mul_add(projection[r * batch.points + q], at_points[q][k], projected[r][k]);
        }
      }
      for (int lane = 0; lane < batch.count; ++lane) {
        if (batch.lowest_node(lane) < sweep.first_node) continue;
        double* next = values.at(sweep.run.shape, batch.cells[lane], 0).data();
        for (int r = 0; r < batch.nodes; ++r) {
          for (Pack& value : (projection.empty() ? at_points : projected)[r]) *next++ = lane_of(value, lane);
        }
      }
    }
  }
};

void residual_loop(const SystemSweep& sweep, std::span<double> residual) {
  with_law<Residual>(sweep.law, sweep.mesh.dimension, sweep, residual);
}

void derivation_loop(const SystemSweep& sweep, std::span<const double> projection, fem::CellValues& values) {
  with_law<Derivation>(sweep.law, sweep.mesh.dimension, sweep, projection, values);
}

#if HWY_TARGET == HWY_STATIC_TARGET
struct JointValues {
  LawAtJoint::Vector flux, penalties;
  double inflow;
};

template <Law L, int Dimension>
struct OnJoint {
  using Text = LawText<L, Dimension, double>;

  static JointValues run(const LawAtJoint& point, const LawAtJoint::Vector& values,
                         const std::array<Point, 4>& gradients) {
    typename Text::Site site{};
    typename Text::Jet jet{};
    typename Text::SystemTerms terms{};
    std::ranges::copy(point.coefficients, site.coefficient);
    std::ranges::copy(point.normal, site.normal);
    site.inverse_radius = point.inverse_radius;
    site.layer = point.layer;
    std::ranges::copy(values, jet.value);
    for (int k = 0; k < 4; ++k) std::ranges::copy(gradients[k], jet.gradient[k]);
    Text::flux(&site, &jet, &terms);
    JointValues found{{}, {}, Text::inflow(&site, &jet)};
    for (int k = 0; k < Text::COMPONENTS; ++k) {
      found.flux[k] = Text::inner(terms.gradient[k], site.normal);
      found.penalties[k] = Text::penalty(&site, k);
    }
    return found;
  }
};

JointValues on_joint(const LawAtJoint& point, const LawAtJoint::Vector& values,
                     const std::array<Point, 4>& gradients) {
  return with_law<OnJoint>(point.law, point.dimension, point, values, gradients);
}
#endif

}  // namespace
}  // namespace weft::assembly::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
// NOLINTEND(*-c-arrays)

#if HWY_ONCE
namespace weft::assembly {

void add_residual(const SystemSweep& sweep, std::span<double> residual) {
  WEFT_SIMD_VERSION(sweep.simd, residual_loop)(sweep, residual);
}

void find_derived(const SystemSweep& sweep, std::span<const double> projection, fem::CellValues& values) {
  WEFT_SIMD_VERSION(sweep.simd, derivation_loop)(sweep, projection, values);
}

LawAtJoint::Vector LawAtJoint::flux(const Vector& values, const std::array<Point, 4>& gradients) const {
  return HWY_STATIC_DISPATCH(on_joint)(*this, values, gradients).flux;
}

double LawAtJoint::penalty(int component) const {
  return HWY_STATIC_DISPATCH(on_joint)(*this, {}, {}).penalties[component];
}

double LawAtJoint::inflow(const Vector& values) const {
  return HWY_STATIC_DISPATCH(on_joint)(*this, values, {}).inflow;
}

}  // namespace weft::assembly
#endif

#include "assembly/system_joint.hpp"

#include <map>
#include <numeric>

#include "expression/evaluator.hpp"
#include "kernels/element.hpp"
#include "mesh/curvature.hpp"
#include "mesh/mapping.hpp"

namespace weft::assembly {
namespace {

using Components = LawAtJoint::Vector;

/// One cell at one point of a joint.
struct SideState {
  LawAtJoint law;
  double area;  ///< over that of the reference side
  /// For each of the cell's unknowns: its part in u and in F(u) n, turned onto the first side.
  std::vector<Components> values{}, fluxes{};
  Components value{}, flux{};
  Components carried{};  ///< what a jump of its scalars adds to its own flux
  double inflow = 0;
};

class JointIntegrator {
 public:
  JointIntegrator(const SystemJoint& joint, const mesh::Mesh& mesh, const SystemForm& form, double time,
                  std::span<const double> u, Simd simd)
      : joint_(joint),
        mesh_(mesh),
        form_(form),
        time_(time),
        u_(u),
        simd_(simd),
        size_(components_of(form.law, mesh.dimension)) {
    for (int k = 0; k < size_; ++k)
      jump_[k] = joint.jump[k].substituted(expression::Variable::t, time).node().constant;
  }

  /// Of one pair's unknowns. The matrix is by rows.
  std::vector<double> residual, matrix;

  void integrate(const fem::Joint::Pair& pair, std::span<const Index> nodes, bool with_matrix) {
    const std::size_t unknowns = nodes.size() * size_;
    residual.assign(unknowns, 0.0);
    matrix.assign(with_matrix ? unknowns * unknowns : 0, 0.0);
    const int split = nodes_of(pair.faces[0].cell_shape, mesh_.order());
    for (const auto& [weight, at] : pair.overlap.rule)
      add_point(weight, {state_of(pair.faces[0], nodes.first(split), at[0], false),
                         state_of(pair.faces[1], nodes.subspan(split), at[1], true)});
  }

 private:
  struct Material {
    Material(const SystemCoefficients& coefficients, double time, Simd simd)
        : program(expression::compile(coefficients, time)), evaluator(program, 1, simd) {}

    expression::Program program;
    expression::Evaluator evaluator;
  };

  Components turned(Components vector, bool is_second) const {
    if (!is_second || joint_.motion.angle == 0) return vector;
    const Point image = joint_.motion.turned({vector[0], vector[1], mesh_.dimension == 3 ? vector[2] : 0});
    std::copy_n(image.begin(), mesh_.dimension, vector.begin());
    return vector;
  }

  SideState state_of(const fem::Joint::Face& face, std::span<const Index> nodes, const ReferencePoint& at,
                     bool is_second) {
    const int order = mesh_.order();
    mesh::NodePoints all;
    std::ranges::transform(nodes, all.begin(), [&](Index node) { return mesh_.points[node]; });
    const Basis basis = mesh::basis_on_side(face.cell_shape, order, face.side, at);
    const mesh::CellMap map(face.cell_shape, std::span(all).first(nodes.size()), basis);
    const Point area = map.area(face.side);
    const Rule& rule = rule_of(face.cell_shape, 1);
    const double volume = std::abs(map.determinant()) * std::reduce(rule.weight.begin(), rule.weight.end());
    SideState state{{form_.law,
                     mesh_.dimension,
                     {},
                     mesh_.axisymmetric ? 1 / std::max(map.position()[0], mesh_.least_radius()) : 0,
                     volume / length(face.polygon.area()) / (2 * (order + 1) * (order + 1)),
                     1 / length(area) * area},
                    length(area) * mesh_.girth(map.position())};
    expression::Evaluator& evaluator =
        materials_
            .try_emplace(face.cell_label, form_.coefficients_of(face.cell_label, face.cell_label), time_,
                         simd_)
            .first->second.evaluator;
    for (int d = 0; d < 3; ++d) *evaluator.input(d) = map.inside()[d];
    evaluator.run(1);
    for (int which = 0; which < MOST_COEFFICIENTS; ++which)
      state.law.coefficients[which] = *evaluator.output(which);

    Components value{};
    std::array<Point, 4> gradient{};
    LawAtJoint unloaded = state.law;
    if (info_of(form_.law).is_linear)
      std::fill(unloaded.coefficients.begin() + FIRST_LOAD, unloaded.coefficients.end(), 0.0);
    for (int r = 0; r < count_of(nodes); ++r) {
      for (int k = 0; k < size_; ++k) {
        Components unit{};
        std::array<Point, 4> unit_gradient{};
        unit[k] = basis.value[r];
        unit_gradient[k] = map.gradient(basis, r);
        state.values.push_back(turned(unit, is_second));
        state.fluxes.push_back(turned(unloaded.flux(unit, unit_gradient), is_second));
        value[k] += unit[k] * u_[std::size_t{1} * nodes[r] * size_ + k];
        gradient[k] = gradient[k] + (u_[std::size_t{1} * nodes[r] * size_ + k] -
                                     u_[std::size_t{1} * nodes[0] * size_ + k]) *
                                        unit_gradient[k];
      }
    }
    state.carried = turned(state.law.flux(value, gradient), is_second);
    for (int k = mesh_.dimension; k < size_ && is_second; ++k) value[k] -= jump_[k];
    state.inflow = state.law.inflow(value);
    state.flux = turned(state.law.flux(value, gradient), is_second);
    for (int k = 0; k < size_; ++k) state.carried[k] -= state.flux[k];
    state.value = turned(value, is_second);
    for (int k = 0; k < mesh_.dimension && is_second; ++k) state.value[k] -= jump_[k];
    return state;
  }

  // The softer side's flux counts for more, which keeps the penalty that of the softer side too.
  void add_point(double rule_weight, const std::array<SideState, 2>& sides) {
    const double weight = rule_weight * sides[0].area;
    const double first_share = sides[1].law.penalty(0) / (sides[0].law.penalty(0) + sides[1].law.penalty(0));
    const std::array<double, 2> shares{first_share, first_share - 1};
    const double symmetry = info_of(form_.law).is_linear ? 1 : 0;
    const std::size_t unknowns = residual.size();
    const std::size_t split = sides[0].values.size();
    for (int k = 0; k < size_; ++k) {
      const double penalty = 1 / (1 / sides[0].law.penalty(k) + 1 / sides[1].law.penalty(k));
      std::vector<double> jumps(unknowns), fluxes(unknowns);
      for (std::size_t i = 0; i < unknowns; ++i) {
        const int side = i < split ? 0 : 1;
        jumps[i] = (side == 0 ? 1 : -1) * sides[side].values[i - side * split][k];
        fluxes[i] = shares[side] * sides[side].fluxes[i - side * split][k];
      }
      for (std::size_t i = 0; i < unknowns; ++i) {
        const double inflow = k < mesh_.dimension ? sides[i < split ? 0 : 1].inflow : 0;
        const double of_jump = weight * ((penalty + inflow) * jumps[i] - symmetry * fluxes[i]);
        const double of_flux = -weight * jumps[i];
        if (of_jump == 0 && of_flux == 0) continue;
        residual[i] += of_jump * (sides[0].value[k] - sides[1].value[k]) +
                       of_flux * (shares[0] * sides[0].flux[k] + shares[1] * sides[1].flux[k] -
                                  (i < split ? 0 : sides[1].carried[k]));
        for (std::size_t j = 0; j < unknowns && !matrix.empty(); ++j)
          matrix[i * unknowns + j] += of_jump * jumps[j] + of_flux * fluxes[j];
      }
    }
  }

  const SystemJoint& joint_;
  const mesh::Mesh& mesh_;
  const SystemForm& form_;
  double time_;
  std::span<const double> u_;
  Simd simd_;
  int size_;
  Components jump_{};
  std::map<Index, Material> materials_;
};

}  // namespace

// Each thread integrates the pairs that touch its rows.
void SystemJoint::add(const mesh::Mesh& mesh, const SystemForm& form, double time, std::span<const double> u,
                      Simd simd, std::span<double> residual, const BlockValues* jacobian) const {
  const std::size_t size = components_of(form.law, mesh.dimension);
  parallel_ranges(mesh.owned, [&](int /*thread*/, Index begin, Index end) {
    JointIntegrator integrator(*this, mesh, form, time, u, simd);
    const auto is_mine = [=](Index node) { return node >= begin && node < end; };
    for (Index pair = 0; pair < count_of(pairs); ++pair) {
      const std::span<const Index> own = (*nodes)[pair];
      if (std::ranges::none_of(own, is_mine)) continue;
      integrator.integrate(pairs[pair], own, jacobian != nullptr);
      for (std::size_t r = 0; r < own.size(); ++r) {
        if (!is_mine(own[r])) continue;
        for (std::size_t i = 0; i < size && !residual.empty(); ++i)
          residual[own[r] * size + i] += integrator.residual[r * size + i];
        for (std::size_t s = 0; s < own.size() && jacobian != nullptr; ++s) {
          double* block = jacobian->at(jacobian->pattern.place_of(own[r], own[s]));
          for (std::size_t k = 0; k < size * size; ++k)
            block[k] += integrator.matrix[(r * size + k % size) * own.size() * size + s * size + k / size];
        }
      }
    }
  });
}

}  // namespace weft::assembly

#include "assembly/inlet_assembler.hpp"

#include <map>

#include "expression/evaluator.hpp"
#include "mesh/cell.hpp"

namespace weft::assembly {
namespace {

/// Evaluates b and g for the facets of one inlet that lie on one material.
struct InletSampler {
  InletSampler(const Integrand& cell, const Integrand& inlet, double time, Simd simd)
      : program(expression::compile(std::array{cell.coefficients[B_X], cell.coefficients[B_Y],
                                               cell.coefficients[B_Z], inlet.coefficients[SOURCE]},
                                    time)),
        evaluator(program, max_points, simd) {}

  template <class E>
  void sample(const mesh::Cell<E>& facet, const State& state) {
    for (int q = 0; q < E::points; ++q) {
      const Basis& basis = E::rule().basis[q];
      const Point position = facet.position(basis);
      const Point flow = state.flow.empty() ? Point{} : facet.value(basis, state.flow);
      for (int d = 0; d < 3; ++d) {
        evaluator.input(d)[q] = position[d];
        evaluator.input(static_cast<int>(expression::Variable::flow_x) + d)[q] = flow[d];
      }
      evaluator.input(static_cast<int>(expression::Variable::u))[q] =
          state.u.empty() ? 0 : facet.value(basis, state.u);
    }
    evaluator.run(E::points);
  }

  Point flow(int q) const { return {evaluator.output(0)[q], evaluator.output(1)[q], evaluator.output(2)[q]}; }
  double value(int q) const { return evaluator.output(3)[q]; }

  expression::Program program;
  expression::Evaluator evaluator;
};

template <class E>
Point area_at(const mesh::Cell<E>& facet, const Basis& basis) {
  const auto tangents = facet.tangents(basis);
  return cross(tangents[0], tangents[E::axes == 1 ? 2 : 1]);
}

}  // namespace

bool is_inlet(const WeakForm& form, Index label) {
  return form.of_label[label] >= 0 && (form.integrands[form.of_label[label]].options & INLET) != 0;
}

InletAssembler::InletAssembler(std::unique_ptr<Assembler> others, const partition::DofMap& dofs,
                               const WeakForm& form, Simd simd)
    : others_(std::move(others)),
      dofs_(dofs),
      simd_(simd),
      faces_(mesh::outer_faces(dofs.mesh, [&](Index label) { return is_inlet(form, label); })) {}

template <class Take>
void InletAssembler::for_each_point(const WeakForm& form, const State& state, Take&& take) const {
  std::map<std::pair<int, int>, InletSampler> samplers;
  for (const mesh::CellSide& face : faces_) {
    const int cell = form.of_label[face.cell_label];
    const int inlet = form.of_label[face.label];
    if (cell < 0 || inlet < 0) continue;
    InletSampler& sampler =
        samplers.try_emplace({cell, inlet}, form.integrands[cell], form.integrands[inlet], state.time, simd_)
            .first->second;
    with_element(face.shape, dofs_.mesh.order(), [&]<class E>(E /*element*/) {
      if constexpr (E::axes < 3) {
        const mesh::Cell<E> facet(dofs_.mesh, face.facet);
        sampler.sample(facet, state);
        const double outward = dot(area_at(facet, facet.centroid()), face.area) < 0 ? -1 : 1;
        for (int q = 0; q < E::points; ++q) {
          const Basis& basis = E::rule().basis[q];
          const double outflow = outward * E::rule().weight[q] * dofs_.mesh.girth(facet.position(basis)) *
                                 dot(sampler.flow(q), area_at(facet, basis));
          take(face.label, facet.vertices(), basis.value, (std::abs(outflow) - outflow) / 2,
               sampler.value(q));
        }
      }
    });
  }
}

Effort InletAssembler::assemble(const WeakForm& form, const State& state, std::span<double> matrix,
                                std::span<double> load) {
  WeakForm rest = form;
  for (Index label = 0; label < count_of(form.of_label); ++label)
    rest.of_label[label] = is_inlet(form, label) ? -1 : form.of_label[label];
  const Effort effort = others_->assemble(rest, state, matrix, load);
  if (matrix.empty()) return effort;
  for_each_point(form, state,
                 [&](Index /*label*/, std::span<const Index> nodes, const NodeWeights& shape, double inflow,
                     double value) {
                   for (std::size_t r = 0; r < nodes.size(); ++r) {
                     if (nodes[r] >= dofs_.rows()) continue;
                     load[nodes[r]] += inflow * shape[r] * value;
                     for (std::size_t s = 0; s < nodes.size(); ++s)
                       matrix[dofs_.pattern.place_of(nodes[r], nodes[s])] += inflow * shape[r] * shape[s];
                   }
                 });
  return effort;
}

std::vector<double> InletAssembler::inflows(const WeakForm& form, const State& state,
                                            std::span<const double> operand) const {
  std::vector<double> flows(form.of_label.size(), 0.0);
  for_each_point(
      form, state,
      [&](Index label, std::span<const Index> nodes, const NodeWeights& shape, double inflow, double value) {
        for (std::size_t r = 0; r < nodes.size() && dofs_.mesh.owns(nodes); ++r)
          flows[label] += inflow * shape[r] * (value - operand[nodes[r]]);
      });
  return flows;
}

}  // namespace weft::assembly

#include "assembly/axisymmetric_assembler.hpp"

#include <numbers>

namespace weft::assembly {

AxisymmetricAssembler::AxisymmetricAssembler(std::unique_ptr<Assembler> planar, const mesh::Mesh& mesh)
    : planar_(std::move(planar)) {
  const expression::Expression radius = expression::Variable::x;
  girth_ = 2 * std::numbers::pi * select(less(radius, mesh.least_radius()), mesh.least_radius(), radius);
}

Effort AxisymmetricAssembler::assemble(const WeakForm& form, const State& state, std::span<double> matrix,
                                       std::span<double> load) {
  WeakForm swept = form;
  for (Integrand& integrand : swept.integrands) {
    const auto plain = integrand.coefficients;
    auto& c = integrand.coefficients;
    for (expression::Expression& coefficient : c) coefficient = girth_ * coefficient;
    if (integrand.form != TRANSPORT || integrand.options == 0) continue;
    c[DIV_K] = c[DIV_K] + 2 * std::numbers::pi * plain[K_XX];
    c[DIV_K + 1] = c[DIV_K + 1] + 2 * std::numbers::pi * plain[K_XY];
  }
  return planar_->assemble(swept, state, matrix, load);
}

}  // namespace weft::assembly

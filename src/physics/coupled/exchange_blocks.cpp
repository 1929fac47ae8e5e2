#include "physics/coupled/exchange_blocks.hpp"

#include "base/parallel.hpp"

namespace weft::physics {
namespace {

/// The derivative by a field of what a form supplies, with the other sign, as a mass matrix.
assembly::WeakForm exchange_form(assembly::WeakForm form, const expression::Expression& value) {
  using expression::Expression, expression::Variable;
  for (assembly::Integrand& integrand : form.integrands) {
    auto& c = integrand.coefficients;
    const Expression loss =
        (c[REACTION] * Variable::u - c[SOURCE]).with_fields([&](const expression::Field& field) {
          return &field == value.node().field.get() ? std::optional<Expression>(Variable::rate)
                                                    : std::nullopt;
        });
    const Expression slope =
        (integrand.options & INLET) != 0
            ? 0.0
            : finite_part(loss.derivative(Variable::rate).substituted(Variable::rate, value));
    if (integrand.form == TRANSPORT) {
      integrand.options = (integrand.options & SUPG) | MASS_ONLY;
      std::ranges::fill(std::span(c).subspan(IMBALANCE), 0.0);
    } else {
      integrand = {integrand.form == SURFACE ? SURFACE : DIFFUSION, 0, {}};
    }
    c[SOURCE] = 0.0;
    c[REACTION] = slope;
  }
  return form;
}

}  // namespace

bool is_supplied_by(const ScalarMember& member, const expression::Expression& value) {
  return std::ranges::any_of(member.labels(), [&](const LabelSettings& label) {
    return supply(label.settings).uses_field(value.node().field.get());
  });
}

bool ExchangeBlocks::suits(std::span<ScalarMember* const> fields) {
  const partition::DofMap& first = fields[0]->dofs();
  return !first.comm.any(std::ranges::any_of(fields, [&](const ScalarMember* field) {
    const partition::DofMap& own = field->dofs();
    return field->floats() || own.mesh.points != first.mesh.points ||
           own.mesh.vertex_ids != first.mesh.vertex_ids ||
           own.pattern.diagonal.items != first.pattern.diagonal.items ||
           own.pattern.off_diagonal.items != first.pattern.off_diagonal.items;
  }));
}

ExchangeBlocks::ExchangeBlocks(std::vector<ScalarMember*> fields,
                               std::span<const expression::Expression> values)
    : fields_(std::move(fields)), map_(fields_[0]->dofs().with_block_size(count_of(fields_))) {
  const std::size_t size = fields_.size();
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t column = 0; column < size; ++column) {
      if (row != column && is_supplied_by(*fields_[row], values[column]))
        exchanges_.push_back(
            {row, column, exchange_form(fields_[row]->setup.problem.terms.steady, values[column])});
    }
  }
  const solve::SolverSetup& own = fields_[0]->system.solver().setup();
  solver_.emplace(
      matrix_,
      solve::SolverSetup{.settings = fields_[0]->input.solver,
                         .dimension = own.dimension,
                         .options = solve::SolverOptions("coupled_")},
      tabulated(map_.ghosted_size(), [&](std::size_t i) { return fields_[i % size]->given()[i / size]; }));
}

void ExchangeBlocks::put(std::size_t row, std::size_t column, std::span<const double> matrix) {
  parallel_for(matrix.size(), [&, entry = column * fields_.size() + row](std::size_t place) {
    matrix_.block(place)[entry] = matrix[place];
  });
}

void ExchangeBlocks::linearise() {
  for (std::size_t i = 0; i < fields_.size(); ++i) put(i, i, fields_[i]->system.jacobian().values());
  Array<double> load(map_.rows());
  for (const auto& [row, column, form] : exchanges_) {
    ScalarMember& field = *fields_[row];
    const std::span<double> matrix = field.system.spare_matrix();
    field.system.assemble_unchecked(
        form, {field.time(), field.system.plus(copied(field.state()), field.setup.problem.level)}, matrix,
        load);
    put(row, column, matrix);
  }
  fields_[0]->setup.problem.timings.measure(Phase::solve, [&] { solver_->accept_matrix(); });
}

solve::FieldVectors ExchangeBlocks::corrections(const solve::FieldVectors& defects, double reduction) {
  const std::size_t size = fields_.size();
  const Array<double> all = fields_[0]->setup.problem.timings.measure(Phase::solve, [&] {
    return solver_->correction(
        tabulated(map_.owned_size(), [&](std::size_t i) { return defects[i % size][i / size]; }), reduction);
  });
  solve::FieldVectors each;
  for (std::size_t k = 0; k < size; ++k)
    fields_[k]->add_given(defects[k], each.emplace_back(tabulated(all.size() / size, [&](std::size_t node) {
      return all[node * size + k];
    })));
  return each;
}

}  // namespace weft::physics

#include "physics/adapt/model.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "fem/shared_field.hpp"
#include "physics/adapt/calibration.hpp"
#include "physics/adapt/estimator.hpp"
#include "physics/adapt/geometry_error.hpp"
#include "physics/adapt/jumps.hpp"
#include "physics/adapt/refiner.hpp"
#include "physics/adapt/sensitivities.hpp"
#include "physics/scalar/setup.hpp"
#include "physics/scalar/steady.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

using Json = nlohmann::ordered_json;

constexpr int most_rounds = 40;
/// Of the tolerance. A round that just missed it would cost as much again.
constexpr double aim = 0.7;

/// A case on one mesh, from its solution to what that says of its own error.
class Round {
 public:
  Round(const casefile::Case& input, LoadedMesh loaded, const ModelInputs& inputs)
      : setup(inputs.timings.measure(Phase::setup, [&] {
          return ScalarSetup(input, std::move(loaded), inputs.resources, inputs.timings);
        })) {}

  ScalarSetup setup;
  Solution solution{};

  const partition::DofMap& dofs() const { return setup.system->dofs(); }
  double unknowns() const { return static_cast<double>(dofs().unknowns()); }

  /// On so few cells, symmetry alone may make an estimate vanish.
  bool is_tiny() const { return setup.loaded.domain.total_rows < (dofs().mesh.dimension == 2 ? 9 : 27); }

  Linearisation& equations() {
    return equations_ ? *equations_
                      : equations_.emplace(dynamic_cast<ContinuousGalerkin&>(*setup.system), solution);
  }

  /// In the energy norm, if there is no report.
  Estimate& estimate(std::optional<Index> report) {
    const auto [entry, is_new] = estimates_.try_emplace(report);
    if (!is_new) return entry->second;
    return entry->second = setup.problem.timings.measure(Phase::solve, [&] {
      ErrorEstimator& estimator = estimator_ ? *estimator_ : estimator_.emplace(equations());
      return report ? estimator.of(setup.reports.named()[*report]) : estimator.in_energy();
    });
  }

  void drop_equations() {
    estimator_.reset();
    equations_.reset();
    setup.system->drop_solver();
  }

 private:
  std::optional<Linearisation> equations_;
  std::optional<ErrorEstimator> estimator_;
  std::map<std::optional<Index>, Estimate> estimates_;
};

/// The warnings of a coarse mesh say nothing of a finer one, so only those of the last round are kept and
/// shown.
class RoundWarnings {
 public:
  RoundWarnings() : lasting_(warnings()) {}

  void start_round() const { replace_by(lasting_); }
  void show_last() const {
    const std::vector<Warning> last(warnings().begin() + std::ssize(lasting_), warnings().end());
    start_round();
    std::ranges::for_each(last, add_warning);
  }

 private:
  static void replace_by(const std::vector<Warning>& kept) {
    const WithoutReport quiet(Verbosity::silent);
    forget_warnings();
    std::ranges::for_each(kept, add_warning);
  }

  std::vector<Warning> lasting_;
};

class AdaptiveModel final : public Model {
 public:
  explicit AdaptiveModel(const ModelInputs& inputs) : inputs_(inputs), input_(inputs.input) {
    Distribution distribution = scalar_distribution(input_, inputs.resources, true);
    Distribution whole = distribution;
    if (input_.adapt) std::tie(whole.cuts, whole.curves) = std::pair(nullptr, Curves::followed);
    LoadedMesh loaded = inputs.mesh(whole);
    inputs.timings.measure(Phase::setup, [&] {
      solve::start_petsc(inputs.resources.comm, input_.petsc_options, inputs.petsc_options);
    });
    warnings_ = {};
    if (input_.adapt)
      loaded = refiner_.emplace(input_, std::move(loaded), std::move(distribution), inputs.timings)
                   .copy_for_case();
    if (refiner_ && !refiner_->bisects())
      notice("{} has cells that are no triangles or tetrahedra, so each round refines all of it.",
             loaded.domain.mesh.name);
    round_ = std::make_unique<Round>(input_, std::move(loaded), inputs_);
    round_->setup.announce();
  }

  const mesh::Mesh* output_mesh() const override { return refiner_ ? nullptr : &round_->dofs().mesh; }
  double check(const std::optional<io::Checkpoint>& start) override { return round_->setup.check(start); }

  Results solve(RunContext& context) override {
    Json found;
    if (input_.adapt && refiner_) {
      found["adapt"] = adapt(*input_.adapt, *refiner_);
    } else {
      round_->solution = solve_steady(*round_->setup.system);
    }
    std::vector<io::Field> fields;
    if (input_.adapt || input_.output.estimate) fields.push_back(add_estimates(found));
    if (!input_.output.sensitivities.empty())
      found["sensitivities"] = sensitivities_of(round_->equations(), round_->setup.reports.named());
    round_->drop_equations();

    Results results = round_->setup.results_of(round_->solution, context);
    if (refiner_ && context.folder != nullptr) {
      context.timings.measure(Phase::write, [&] { stage_mesh(refiner_->domain(), *context.folder); });
      found["adapted_mesh"] = "adapted.xdmf";
    }
    results.summary.update(found);
    if (!input_.output.fields) return results;
    std::ranges::move(fields, std::back_inserter(results.fields));
    if (refiner_) results.mesh = round_->dofs().mesh;
    return results;
  }

 private:
  std::optional<Index> goal() const { return input_.adapt ? input_.adapt->goal : std::nullopt; }
  std::string title_of(std::optional<Index> report) const {
    return report ? input_.reports[*report].name : "energy norm";
  }

  const Estimate& solve_round(int number, Calibration& calibration) {
    {
      const WithoutReport quiet(Verbosity::silent);
      if (number > 1) start_round();
      notices_.clear();
      const HeldNotices held(notices_);
      round_->solution = solve_steady(*round_->setup.system);
      round_->estimate(goal());
    }
    Estimate& estimate = round_->estimate(goal());
    estimate.multiply(calibration.add(round_->unknowns(), estimate.value, estimate.bound), goal() ? 1 : 2);
    report("{:<10}{:>8.3f} s   {}, {} {:.7g}, estimated error {:.1e}", fmt::format("round {}", number),
           inputs_.timings.total(), counted(round_->dofs().unknowns(), "unknown"), title_of(goal()),
           estimate.value, estimate.relative());
    return estimate;
  }

  /// On the refiner's mesh, from the last solution.
  void start_round() {
    if (!refiner_) return;
    const partition::DofMap& dofs = round_->dofs();
    const mesh::Bounds region = fem::region_of(refiner_->domain().mesh);
    inputs_.timings.measure(Phase::setup, [&] {
      last_ = std::make_unique<fem::SharedField>(dofs.comm, dofs.mesh, 1,
                                                 std::array{region.widened(0.02 * region.extent())});
      last_->set(0, fem::CellValues::of_nodes(dofs.comm, dofs.mesh, round_->solution.u.values));
    });
    round_.reset();
    const auto guess = std::make_shared<expression::Field>(expression::Field{"the last round's solution"});
    last_->bind(0, {}, *guess);
    input_.nonlinear.guess = {guess->place, guess->place, {expression::Expression(guess)}, 0};
    warnings_.start_round();
    round_ = std::make_unique<Round>(input_, refiner_->copy_for_case(), inputs_);
  }

  std::optional<Refiner::Limit> refine(Refiner& refiner, const Estimate& estimate, double tolerance) {
    const WithoutReport quiet(Verbosity::silent);
    const partition::DofMap& dofs = round_->dofs();
    Array<double> owned = round_->is_tiny() ? filled(estimate.shares.size(), 1.0) : estimate.shares;
    for (auto next = owned.begin(); const mesh::Block<Index>& block : dofs.mesh.cells()) {
      for (Index cell = 0; cell < block.size(); ++cell) *next++ *= dofs.mesh.owns(block[cell]) ? 1 : 0;
    }
    const double part = std::pow(std::min(0.5, aim * tolerance / estimate.relative()), goal() ? 1 : 2);
    return refiner.refine(summed_by_cell(dofs.comm, dofs.mesh, owned, refiner.domain().mesh), part,
                          round_->unknowns());
  }

  Json adapt(const casefile::AdaptSettings& settings, Refiner& refiner) {
    Json rounds;
    std::optional<Estimate> before;
    std::optional<Refiner::Limit> limit;
    double of_geometry = 0;
    Calibration calibration(goal() ? 0 : 1.0 * input_.discretisation.order / refiner.domain().mesh.dimension);
    for (int number = 1; !limit; ++number) {
      const Estimate& estimate = solve_round(number, calibration);
      if (!std::isfinite(estimate.bound + estimate.value))
        throw RunError("{}: the {} or its error is not a finite number. Bound the formulas with min or max.",
                       settings.place, title_of(goal()));
      rounds.push_back({{"unknowns", round_->dofs().unknowns()},
                        {"value", estimate.value},
                        {"estimate", estimate.relative()}});
      if (number == 1) of_geometry = geometry_error(round_->equations());
      // A goal that has moved by far more than its estimates allowed shows that they cannot be trusted yet.
      const bool has_leapt =
          goal() && before &&
          std::abs(estimate.value - before->value) >
              3 * (estimate.bound + before->bound) + settings.tolerance * std::abs(estimate.value);
      const bool has_stayed = before && std::abs(estimate.value - before->value) <
                                            0.5 * settings.tolerance * std::abs(estimate.value);
      // No refinement gains so much at once, unless the new mesh holds the solution.
      const bool has_vanished = before && estimate.bound < 1e-3 * before->bound;
      if (estimate.relative() <= settings.tolerance && !has_leapt &&
          ((estimate.is_settled && !round_->is_tiny() && !has_vanished) || has_stayed))
        break;
      before = {estimate.value, estimate.error, estimate.bound};
      limit = number < most_rounds ? refine(refiner, estimate, settings.tolerance) : Refiner::Limit::rounding;
    }
    std::ranges::for_each(notices_, print_notice);
    warnings_.show_last();
    if (limit && round_->estimate(goal()).relative() > settings.tolerance) warn_of_limit(*limit, settings);
    if (limit && round_->estimate(goal()).relative() <= settings.tolerance &&
        round_->estimate(goal()).is_settled)
      warn("estimate_in_doubt",
           "the {} has moved by more than its estimates allowed, and no finer mesh can check the last. Raise "
           "adapt.max_unknowns.",
           title_of(goal()));
    if (of_geometry * (goal() ? 1 : 0.5) > settings.tolerance) {
      warn(
          "coarse_geometry",
          "the faces of {} seem to stand for curved surfaces, which no refinement brings back. That may "
          "make an error of {:.1e}, "
          "where adapt.tolerance is {:g}. Start from a finer mesh, as with a smaller mesh.size{}.",
          refiner.domain().mesh.name, of_geometry, settings.tolerance,
          input_.discretisation.order == 1 ? ", or from curved cells at order 2" : ", and from curved cells");
    }
    return rounds;
  }

  void warn_of_limit(Refiner::Limit limit, const casefile::AdaptSettings& settings) {
    constexpr std::array causes{
        "A finer mesh would pass adapt.max_unknowns. Raise that, or use order 2.",
        "A finer mesh would not fit in this job's memory. Use more nodes, or order 2.",
        "Refining no longer helps, as where two values meet and the flow between them is infinite. Give one "
        "of them a transfer, or name a goal."};
    const Estimate& estimate = round_->estimate(goal());
    const bool is_at_cross_point = limit == Refiner::Limit::rounding && estimate.by_cross_points > 2;
    warn("tolerance_not_reached", "the estimated error of the {} is {:.1e}, not {:g}, with {}. {}{}",
         title_of(goal()), estimate.relative(), settings.tolerance,
         counted(round_->dofs().unknowns(), "unknown"),
         is_at_cross_point ? "The cells are as small as they can be where good conductors touch in a corner. "
                             "Give that contact a width."
                           : causes.at(static_cast<int>(limit)),
         estimate.relative() > 0.5 && goal() && estimate.by_cross_points <= 2
             ? " If the goal should be 0, it cannot meet a relative tolerance."
             : "");
  }

  /// Returns each cell's share of the main one, as a field.
  io::Field add_estimates(Json& summary) {
    const Estimate& main = round_->estimate(goal());
    summary["estimate"] = main.relative();
    bool is_settled = main.is_settled;
    double by_cross_points = main.by_cross_points;
    for (Index i = 0; i < count_of(input_.reports); ++i) {
      if (round_->setup.reports.named()[i].is_extreme() || (!input_.output.estimate && goal() != i)) continue;
      const Estimate& estimate = round_->estimate(i);
      summary["estimates"][title_of(i)] = {{"error", estimate.error}, {"relative", estimate.relative()}};
      is_settled &= estimate.is_settled;
      by_cross_points = std::max(by_cross_points, estimate.by_cross_points);
    }
    if (!is_settled)
      warn("estimate_in_doubt",
           "the equations of the error did not settle, as on very thin cells or with a strong anisotropy, so "
           "it may be far above its estimate. Compare with a finer mesh, or with the other order.");
    if (by_cross_points > 2 && !input_.adapt)
      warn(
          "estimate_in_doubt",
          "most of the error is where good conductors touch only in a corner, as on a chequerboard. It falls "
          "very slowly there, and its estimate is rough. Use [adapt], or give the contact a width.");
    if (round_->is_tiny())
      warn("estimate_in_doubt", "the mesh has too few cells for an estimate. Refine it.");
    warn_of_jumps_in_cells(round_->equations());
    if (!input_.enclosures.empty())
      warn("estimate_in_doubt",
           "the estimate leaves out the exchange of radiation between the faces of an enclosure. Compare "
           "with a run on finer faces.");
    if (!input_.points.empty() && !goal())
      notice(
          "the energy round a point source is infinite, so only the reports' estimates fall on a finer "
          "mesh.");

    const double whole = main.bound == 0 ? HUGE_VAL : std::abs(main.value);
    return {"estimate", true, 1, tabulated(main.shares.size(), [&](std::size_t i) {
              return (goal() ? main.shares[i] : std::sqrt(main.shares[i])) / whole;
            })};
  }

  static void stage_mesh(const partition::Domain& domain, io::OutputFolder& folder) {
    const std::optional<partition::DofMap> curved = quadratic_nodes_of(domain, false);
    io::stage_mesh_file(domain.comm, curved ? curved->mesh : domain.mesh, "adapted.xdmf", folder);
  }

  ModelInputs inputs_;
  casefile::Case input_;  ///< with the last solution as its guess
  RoundWarnings warnings_;
  std::vector<std::string> notices_;  ///< of the last round's solve
  std::optional<Refiner> refiner_;
  std::unique_ptr<fem::SharedField> last_;
  std::unique_ptr<Round> round_;
};

}  // namespace

std::unique_ptr<Model> make_adaptive_model(const ModelInputs& inputs) {
  return std::make_unique<AdaptiveModel>(inputs);
}

}  // namespace weft::physics

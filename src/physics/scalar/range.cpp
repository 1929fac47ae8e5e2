#include "physics/scalar/range.hpp"

#include <cmath>
#include <set>

#include "base/warnings.hpp"
#include "expression/calculus.hpp"
#include "expression/evaluator.hpp"
#include "fem/sampling.hpp"

namespace weft::physics {

using expression::Interval;

namespace {

Array<Point> nodes_with(const Problem& problem, const casefile::Setting& value) {
  const mesh::Mesh& mesh = problem.domain.mesh;
  Array<Point> points;
  for (const mesh::Block<Index>& block : mesh.facets()) {
    for (Index facet = 0; facet < block.size(); ++facet) {
      const casefile::Settings& settings = problem.labels[block.labels[facet]].settings;
      const auto given = settings.find(settings.contains("value") ? "value" : "inlet");
      if (given == settings.end() || given->second.text != value.text) continue;
      for (const Index vertex : block[facet]) points.push_back(mesh.points[vertex]);
    }
  }
  return points;
}

}  // namespace

Interval range_of(const Discretisation& system, const fem::Function& u) {
  const Array<double> values = system.nodal_values(u);
  Interval range;
  for (const double value : std::span(values).first(system.dofs().mesh.owned)) range = range.with(value);
  std::array least{range.low, -range.high};
  system.dofs().comm.reduce(least, MPI_MIN);
  return {least[0], -least[1]};
}

double noise_in(const Interval& u, double level) {
  return 1e-5 * std::abs(u.high - level) + 1e-10 * u.size();
}

std::vector<const casefile::Setting*> distinct_settings(const Problem& problem,
                                                        std::initializer_list<std::string_view> keys) {
  std::vector<const casefile::Setting*> all;
  std::set<std::string> texts;
  std::vector<const casefile::Settings*> holders = problem.input.loose_settings();
  for (const LabelSettings& label : problem.labels) holders.push_back(&label.settings);
  for (const casefile::Settings* settings : holders) {
    for (const auto& [key, setting] : *settings) {
      if (std::ranges::count(keys, key) > 0 && texts.insert(setting.text).second) all.push_back(&setting);
    }
  }
  return all;
}

AllowedRange::AllowedRange(const Problem& problem) : problem_(problem) {
  for (const casefile::Setting* value : distinct_settings(problem, {"value", "inlet"})) {
    if (problem.input.discretisation.bounded && value->scalar().varies_in_space()) {
      nodal_values_.emplace_back(value, nodes_with(problem, *value));
    } else {
      values_.emplace_back(value->scalar());
    }
  }
  std::set<int> integrands{-1};
  for (std::size_t label = 0; label < problem.labels.size(); ++label) {
    if (integrands.insert(problem.terms.steady.of_label[label]).second)
      supplies_.emplace_back(supply(problem.labels[label].settings));
  }
  for (const casefile::PointSource& well : problem.input.points) {
    if (well.settings.contains("reaction"))
      supplies_.emplace_back(-well.settings.at("reaction").scalar() * expression::Variable::u);
  }
  // A periodic jump drives u both ways.
  for (const casefile::Setting* drive : distinct_settings(problem, {"power", "jump"}))
    supplies_.emplace_back(drive->scalar());
  for (const casefile::Setting* jump : distinct_settings(problem, {"jump"}))
    supplies_.emplace_back(-jump->scalar());
}

Interval AllowedRange::boundary_values(const Interval& times) const {
  const mesh::Bounds& bounds = problem_.domain.mesh.bounds;
  Interval range;
  for (const expression::Enclosure& value : values_)
    range = range.with(value({bounds.low, bounds.high, {}, times}));
  for (const auto& [value, points] : nodal_values_) {
    for (const double time : {(times.low + times.high) / 2, times.high}) {
      for (const double one : expression::evaluate(value->scalar(), points, time, problem_.resources.simd))
        range = range.with(one);
    }
  }
  return nodal_values_.empty()
             ? range
             : Interval{-problem_.domain.comm.max(-range.low), problem_.domain.comm.max(range.high)};
}

bool AllowedRange::is_barrier(double sign, double value, const Interval& times) const {
  const mesh::Bounds& bounds = problem_.domain.mesh.bounds;
  const expression::Box box(bounds.low, bounds.high, {sign * value, sign * value}, times);
  return std::ranges::all_of(supplies_, [&](const expression::Enclosure& one) {
    return sign > 0 ? one(box).high <= 0 : one(box).low >= 0;
  });
}

bool AllowedRange::is_sampled_barrier(double sign, double value, double time) const {
  fem::Formulas drives{1, std::vector<std::vector<expression::Expression>>(problem_.labels.size())};
  bool varies = false;
  for (std::size_t label = 0; label < problem_.labels.size(); ++label) {
    const expression::Expression drive = less(
        0.0,
        sign * supply(problem_.labels[label].settings).substituted(expression::Variable::u, sign * value));
    if (!drive.is(0)) drives.of_label[label] = {drive};
    varies |= drive.varies_in_space();
  }
  if (!varies || !problem_.input.discretisation.bounded ||
      !distinct_settings(problem_, {"power", "jump"}).empty())
    return false;
  const Array<double> unused(problem_.domain.mesh.points.size(), 0.0);
  return std::ranges::max(fem::integrate(problem_.domain.comm,
                                         {problem_.domain.mesh, unused, time, problem_.resources.simd},
                                         drives, mesh::Accuracy::assembly)) == 0;
}

double AllowedRange::next_barrier(double sign, double from, const Interval& times) const {
  if (!std::isfinite(from) || is_barrier(sign, from, times) || is_sampled_barrier(sign, from, times.high))
    return from;
  // The barriers may be a narrow window, as for radiation. So first pass over what surely has none.
  const mesh::Bounds& bounds = problem_.domain.mesh.bounds;
  const double least = 1e-9 * (std::abs(from) + seen_.width()) + 1e-30;
  double stride = 1e6 * least;
  for (int i = 0; i < 200 && stride > least; ++i) {
    const expression::Box box(bounds.low, bounds.high,
                              Interval().with(sign * from).with(sign * (from + stride)), times);
    const bool driven = std::ranges::any_of(supplies_, [&](const expression::Enclosure& one) {
      return sign > 0 ? one(box).low > 0 : one(box).high < 0;
    });
    from += driven ? stride : 0;
    stride *= driven ? 2 : 0.25;
  }
  double far = least;
  for (; !is_barrier(sign, from + far, times); far *= 2) {
    if (far > 1e21 * (least + 1e-9)) return std::numeric_limits<double>::infinity();
  }
  double near = 0;
  for (int i = 0; i < 50; ++i)
    (is_barrier(sign, from + (near + far) / 2, times) ? far : near) = (near + far) / 2;
  return from + far;
}

// Where something drives u on again beyond the barrier, there may be another steady state there.
void AllowedRange::settle(const Interval& u, double time) {
  seen_ = u;
  const Interval data =
      values_.empty() && nodal_values_.empty() ? Interval{u.high, u.low} : boundary_values({time, time});
  const auto bound = [&](double sign, double from, double reached) {
    return is_barrier(sign, reached, {time, time}) || is_sampled_barrier(sign, reached, time)
               ? next_barrier(sign, from, {time, time})
               : std::numeric_limits<double>::infinity();
  };
  allowed_ = {-bound(-1, -data.low, -u.low), bound(1, data.high, u.high)};
  if (!std::isfinite(allowed_.low) && u.high > 0 && problem_.nonlinear() && stops_at_zero(time))
    allowed_.low = 0;
}

// A side that a source has left without a bound gets one again when that ends.
void AllowedRange::advance(const Interval& times, const Interval& before) {
  seen_ = seen_.with(before);
  const Interval data =
      boundary_values(times).with({std::isfinite(allowed_.low) ? allowed_.low : before.low,
                                   std::isfinite(allowed_.high) ? allowed_.high : before.high});
  allowed_ = {-next_barrier(-1, -data.low, times), next_barrier(1, data.high, times)};
}

double AllowedRange::excess(const Interval& u) const {
  const double beyond = std::max(allowed_.low - u.low, u.high - allowed_.high);
  return beyond > noise_in(u, problem_.level) ? beyond / std::max(seen_.with(u).width(), beyond) : 0;
}

void AllowedRange::warn_if_left(const Interval& u, double time) {
  if (warned_) return;
  const casefile::Case& input = problem_.input;
  const std::string when = input.time ? fmt::format(" at t = {:g}", time) : "";
  warned_ = excess(u) > 0.01;
  if (warned_) {
    const bool below = allowed_.low - u.low > u.high - allowed_.high;
    const double bound = below ? allowed_.low : allowed_.high;
    warn("out_of_bounds",
         "u reaches {:g}{}, but its data allow nothing {} {:g}: the cells do not resolve a layer. Refine the "
         "mesh there, or set "
         "discretization.bounded{}.",
         below ? u.low : u.high, when, below ? "below" : "above",
         std::abs(bound) > 1e-12 * u.width() ? bound : 0,
         input.discretisation.follows_curves() ? " with linear elements" : "");
    return;
  }
  const std::string& unit = input.equation.unit;
  warned_ = (unit == "K" || unit == "degC") &&
            u.low < (unit == "K" ? 0 : -273.15) - 0.01 * u.width() - noise_in(u, problem_.level);
  if (warned_)
    warn("out_of_bounds",
         "u reaches {:g} {}{}, which is below absolute zero. Check the sinks and fluxes, which take out more "
         "heat than there is.",
         u.low, unit, when);
}

void AllowedRange::warn_if_oscillating(const Interval& u) {
  const casefile::Equation& equation = problem_.input.equation;
  if (!equation.convection || equation.supg || excess(u) <= 0.05 || std::exchange(warned_, true)) return;
  warn("out_of_bounds",
       "u oscillates from {:g} to {:g} before discretization.bounded cuts it back. Refine the mesh, or set "
       "stabilization = \"supg\".",
       u.low, u.high);
}

bool warn_of_mixed_capacity(const Problem& problem, const Interval& u, double time) {
  if (!problem.input.time && problem.symmetric()) return false;
  const mesh::Bounds& bounds = problem.domain.mesh.bounds;
  for (const casefile::Setting* capacity : distinct_settings(problem, {"capacity"})) {
    if (expression::separated(capacity->scalar())) continue;
    const Interval range =
        expression::Enclosure(capacity->scalar())({bounds.low, bounds.high, u, {time, time}});
    if (range.high <= 4 * range.low) continue;
    warn("not_conserved",
         "{} may vary more than fourfold, and has x, y, z or t inside a function or comparison of u. Weft "
         "cannot integrate that exactly, so "
         "heat may be lost. Write it as sums and products of formulas in u alone and formulas without u, or "
         "use regions.",
         capacity->place);
    return true;
  }
  return false;
}

}  // namespace weft::physics

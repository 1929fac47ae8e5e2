#include "solve/coupled.hpp"

#include "base/log.hpp"
#include "base/timer.hpp"
#include "solve/algebra.hpp"
#include "solve/shifted_gmres.hpp"

namespace weft::solve {
namespace {

constexpr int most_coupled_products = 300;
/// Of the solves within a product, which GMRES takes to be exact. A strong coupling magnifies the errors of
/// single fields.
constexpr double block_reduction = 1e-4, field_reduction = 1e-7;
/// Below this a change may be all rounding, so no test can judge a step.
constexpr double rounding_change = 1e-6;
/// What a solution on the way needs, to start the next from.
constexpr double passing_tolerance = 3e-2;
/// Newton's method is given up for a lower strength after so many steps, unless it has begun to converge
/// fast.
constexpr int patience_at_strength = 8;
/// The factor from one strength to the next: at first, at most, and when continuation is given up.
constexpr double first_stride = 4, longest_stride = 8, shortest_stride = 1.03;

FieldVectors zeros_like(FieldVectors vectors) {
  for (Array<double>& vector : vectors) std::ranges::fill(vector, 0.0);
  return vectors;
}

}  // namespace

double CoupledSystem::inner_reduction() const {
  return preconditioner_ != nullptr ? block_reduction : field_reduction;
}

FieldVectors CoupledSystem::states() const {
  FieldVectors all;
  for (const Subsystem* field : fields_) all.push_back(copied(field->state()));
  return all;
}

void CoupledSystem::set_states(const FieldVectors& states) {
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    if (comm().any(!are_equal(fields_[i]->state(), states[i]))) fields_[i]->set_state(states[i]);
  }
}

FieldVectors CoupledSystem::defects() {
  FieldVectors all;
  for (Subsystem* field : fields_) all.push_back(field->defect());
  return all;
}

void CoupledSystem::take_base() {
  base_ = states();
  base_defects_ = defects();
}

FieldVectors CoupledSystem::moved(double distance, const FieldVectors& direction) const {
  FieldVectors all = base_;
  for (std::size_t i = 0; i < all.size(); ++i) add_scaled(all[i], distance, direction[i]);
  return all;
}

void CoupledSystem::find_scales(const FieldVectors& step) {
  const FieldVectors ahead = moved(1, step);
  scales_.clear();
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    std::vector<double>& scales = scales_.emplace_back(fields_[i]->scales(base_[i]));
    const double root = std::sqrt(static_cast<double>(fields_[i]->map().total_rows));
    std::ranges::transform(
        scales, fields_[i]->scales(ahead[i]), scales.begin(),
        [&](double now, double then) { return root * (std::max(now, then) > 0 ? std::max(now, then) : 1); });
  }
}

Array<double> CoupledSystem::flattened(const FieldVectors& vectors) const {
  Array<double> flat;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    for (std::size_t k = 0; k < fields_[i]->map().owned_size(); ++k)
      flat.push_back(vectors[i][k] / scales_[i][k % scales_[i].size()]);
  }
  return flat;
}

FieldVectors CoupledSystem::unflattened(std::span<const double> flat) const {
  FieldVectors vectors;
  for (std::size_t i = 0, next = 0; i < fields_.size(); ++i) {
    const partition::IndexMap& map = fields_[i]->map();
    Array<double>& vector = vectors.emplace_back(map.ghosted_size());
    for (std::size_t k = 0; k < map.owned_size(); ++k)
      vector[k] = flat[next++] * scales_[i][k % scales_[i].size()];
    map.update_ghosts(vector);
  }
  return vectors;
}

double CoupledSystem::size_of_step(const FieldVectors& step) const {
  return norm_of(comm(), flattened(step));
}

double CoupledSystem::change_since(const FieldVectors& earlier) {
  base_ = earlier;
  FieldVectors step = states();
  for (std::size_t i = 0; i < step.size(); ++i) add_scaled(step[i], -1, earlier[i]);
  find_scales(step);
  return size_of_step(step);
}

double CoupledSystem::perturb(const FieldVectors& direction) {
  const auto kept = scales_;
  if (scales_.empty()) find_scales(direction);
  const double size = size_of_step(direction);
  scales_ = kept;
  if (!(size > 0)) return 0;
  set_states(moved(1e-6 / size, direction));
  return 1e-6 / size;
}

FieldVectors CoupledSystem::preconditioned(FieldVectors defects, FieldVectors direction, double reduction) {
  double distance = 0;
  const auto add_product = [&](std::size_t i) {
    if (distance != 0)
      add_scaled(defects[i], 1 / distance, combination(1, base_defects_[i], -1, fields_[i]->defect()));
  };
  if (preconditioner_ != nullptr) {
    distance = perturb(direction);
    for (std::size_t i = 0; i < fields_.size(); ++i) add_product(i);
    return preconditioner_->corrections(defects, reduction);
  }
  FieldVectors corrections;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    distance = perturb(direction);
    add_product(i);
    add_scaled(direction[i], -1, corrections.emplace_back(fields_[i]->correction(defects[i], reduction)));
  }
  return corrections;
}

FieldVectors CoupledSystem::newton_step(const FieldVectors& preconditioned_defects, double reduction) {
  const Array<double> right_side = flattened(preconditioned_defects);
  if (const double size = norm_of(comm(), right_side); is_exact_ || !std::isnormal(size))
    return preconditioned_defects;
  const FieldVectors nothing = zeros_like(base_defects_);
  const auto remainder = [&](std::span<const double> direction) {
    return combination(1, flattened(preconditioned(nothing, unflattened(direction), inner_reduction())), -1,
                       direction);
  };
  return unflattened(
      ShiftedGmres(comm(), right_side.size(), right_side, remainder, reduction, most_coupled_products)
          .solution(0));
}

FieldVectors CoupledSystem::corrections(const FieldVectors& defects, double reduction) {
  if (preconditioner_ != nullptr) return preconditioner_->corrections(defects, reduction);
  take_base();
  scales_.clear();
  const FieldVectors first = preconditioned(defects, zeros_like(base_), inner_reduction());
  find_scales(first);
  FieldVectors result = newton_step(first, reduction);
  set_states(base_);
  return result;
}

bool CoupledSystem::iterate(double tolerance, int patience, double least_part) {
  for (int idle = 0; idle < patience && outcome_.iterations < max_iterations_; ++idle) {
    ++outcome_.iterations;
    const Stopwatch watch;
    for (Subsystem* field : fields_) field->linearise();
    if (preconditioner_ != nullptr) preconditioner_->linearise();
    take_base();
    scales_.clear();
    const FieldVectors first =
        preconditioned(base_defects_, zeros_like(base_), is_exact_ ? 1e-3 : inner_reduction());
    find_scales(first);
    const double level = size_of_step(first);
    const FieldVectors step = newton_step(first, preconditioner_ != nullptr ? 1e-2 : is_stiff_ ? 1e-7 : 1e-3);
    const double change = outcome_.change = std::max(size_of_step(step), 0.1 * level);
    if (!std::isfinite(change)) break;
    if (watch.seconds() > 1)
      print_progress(fmt::format("  nonlinear iteration {}, change {:.1e}", outcome_.iterations, change));

    const bool is_last = change <= tolerance;
    double part = 1;
    for (double left = 0; !is_last; part /= 2) {
      if (part < least_part) {
        set_states(base_);
        return change <= rounding_change;
      }
      set_states(moved(part, step));
      const FieldVectors rest =
          preconditioned(defects(), zeros_like(base_), is_exact_ ? 3e-2 : inner_reduction());
      left = size_of_step(rest);
      if (!(left <= (1 - part / 4) * level)) continue;
      if (is_exact_ && part == 1 && left <= tolerance && left < 0.1 * level) {
        base_ = moved(1, step);
        set_states(moved(1, rest));
        outcome_.change = left;
        return true;
      }
      // A step that gains so much earns two more.
      if (left < 0.25 * level) idle = std::min(idle, patience - 3);
      break;
    }
    set_states(moved(part, step));
    if (is_last) return true;
  }
  return false;
}

void CoupledSystem::set_strength(double strength) {
  for (Subsystem* field : fields_) field->set_strength(strength);
}

CoupledSystem::Outcome CoupledSystem::solve(double tolerance, int max_iterations) {
  outcome_ = {};
  max_iterations_ = max_iterations;
  if (std::ranges::none_of(fields_, &Subsystem::has_strength)) {
    outcome_.converged = iterate(tolerance, max_iterations, 1.0 / 4096);
    return outcome_;
  }
  FieldVectors reached = states();
  double factor = first_stride;
  for (double goal = 1; outcome_.iterations < max_iterations && factor > shortest_stride && goal > 1e-12;) {
    set_strength(goal);
    const int before = outcome_.iterations;
    // Damped steps of several fields seldom find their way from a cold start, and cost much.
    const bool is_cold = !is_exact_ && outcome_.strength == 0;
    if (iterate(goal < 1 ? passing_tolerance : tolerance, patience_at_strength, is_cold ? 1 : 0.25)) {
      outcome_.strength = goal;
      outcome_.converged = goal == 1;
      if (outcome_.converged) return outcome_;
      reached = states();
      if (outcome_.iterations <= before + 2) factor = std::min(longest_stride, factor * factor);
    } else {
      set_states(reached);
      if (outcome_.strength > 0) factor = std::sqrt(goal / outcome_.strength);
    }
    goal = outcome_.strength > 0 ? std::min(1.0, outcome_.strength * factor)
                                 : goal / (goal == 1 && !is_cold ? 3 : 10);
  }
  set_strength(1);
  return outcome_;
}

// By the power method.
double CoupledSystem::amplification() {
  take_base();
  find_scales(zeros_like(base_));
  Array<double> disturbance = flattened(base_);
  for (std::size_t i = 0; i < disturbance.size(); ++i)
    disturbance[i] = 1 + 3 * std::sin(static_cast<double>(i * i % 1009));
  // This leaves nothing where values are given, or in the modes that the equations do not see.
  disturbance =
      flattened(preconditioned(zeros_like(base_defects_), unflattened(disturbance), inner_reduction()));
  double factor = 0;
  double alignment = 0;
  for (int sweep = 0; sweep < 12 && (sweep < 5 || factor > 0.3); ++sweep) {
    disturbance = scaled(1 / norm_of(comm(), disturbance), disturbance);
    const Array<double> next = combination(
        1, disturbance, -1,
        flattened(preconditioned(zeros_like(base_defects_), unflattened(disturbance), inner_reduction())));
    factor = norm_of(comm(), next);
    if (!std::isnormal(factor)) break;
    alignment = dot_product(comm(), next, disturbance) / factor;
    disturbance = next;
  }
  set_states(base_);
  return alignment > 0.95 ? alignment * factor : 0;
}

}  // namespace weft::solve

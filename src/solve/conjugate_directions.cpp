#include "solve/conjugate_directions.hpp"

#include <deque>

#include "solve/algebra.hpp"

namespace weft::solve {

DirectionOutcome solve_by_directions(const Comm& comm, const VectorMap& product,
                                     const VectorMap& preconditioner, Array<double> b,
                                     const DirectionSettings& settings) {
  struct Direction {
    Array<double> along, image;
    double curvature;
  };
  const std::size_t memory = settings.symmetric ? 1 : 30;
  std::deque<Direction> earlier;
  DirectionOutcome outcome;
  for (double first = 0;; ++outcome.iterations) {
    Direction next{preconditioner(b), {}, 0};
    const double size = std::sqrt(std::abs(dot_product(comm, b, next.along)));
    if (outcome.iterations == 0) {
      first = std::clamp(settings.reference, 1e-6 * size, size);
      outcome.solution = filled(next.along.size(), 0.0);
    }
    outcome.converged = size <= settings.reduction * first;
    if (outcome.converged || outcome.iterations == settings.max_iterations || !std::isfinite(size))
      return outcome;
    next.image = product(next.along);
    for (const Direction& other : earlier) {
      const double overlap = dot_product(comm, next.image, other.along) / other.curvature;
      add_scaled(next.along, -overlap, other.along);
      add_scaled(next.image, -overlap, other.image);
    }
    next.curvature = dot_product(comm, next.image, next.along);
    const double length = dot_product(comm, b, next.along) / next.curvature;
    if (!std::isfinite(length)) return outcome;
    add_scaled(outcome.solution, length, next.along);
    add_scaled(b, -length, next.image);
    if (earlier.size() == memory) earlier.pop_front();
    earlier.push_back(std::move(next));
  }
}

}  // namespace weft::solve

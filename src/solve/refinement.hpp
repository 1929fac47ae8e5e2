#pragma once

#include <span>
#include <string>
#include <vector>

#include "solve/krylov.hpp"

namespace weft {

/// What the solves so far have taken.
struct Convergence {
  int iterations = 0;
  int preconditioners = 0;      ///< how often the matrix was new
  double residual = 0;          ///< of the last solve, over its right-hand side
  std::vector<double> history;  ///< the last solve's residual at each iteration, likewise
  double seconds = 0;           ///< of the iterations, without the set-up
  std::string method, backend;  ///< see `Krylov`
};

/// Tells the user that a residual above the tolerance is the best there can be.
void notice_rounding(double residual, double tolerance);

/// Runs a Krylov method again from the true residual until that meets the tolerance, or is all rounding.
/// Every call is collective.
class Refinement {
 public:
  virtual ~Refinement() = default;

  const Convergence& convergence() const { return convergence_; }

 protected:
  Refinement(const Comm& comm, bool symmetric) : comm_(comm), symmetric_(symmetric) {}

  /// `right_side` has the owned rows. Throws a `RunError` that says what to try if the tolerance is not met.
  void refine(Array<double> right_side, Array<double>& u);

  virtual const SolverSettings& settings() const = 0;
  /// Sets the unknowns to 0.
  virtual void clear(Array<double>& u) const = 0;
  virtual void find_residual(std::span<const double> right_side, std::span<const double> u,
                             std::span<double> residual) const = 0;
  /// The sum of the sizes of the terms of each row of that.
  virtual void find_terms(std::span<const double> right_side, std::span<const double> u,
                          std::span<double> terms) const = 0;
  /// Adds to `u` the solution for a residual, and sets its ghosts.
  virtual Krylov::Outcome correct(std::span<const double> residual, double reduction, int max_iterations,
                                  Array<double>& u) = 0;
  /// Called on all ranks before they throw.
  virtual void give_up() {}

  Convergence convergence_;

 private:
  void iterate(std::span<const double> right_side, Array<double>& u);
  [[noreturn]] void fail(int iterations, const std::string& reason);

  Comm comm_;
  bool symmetric_;
  bool noticed_rounding_ = false;
};

}  // namespace weft

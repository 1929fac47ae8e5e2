#include "physics/dg/steady.hpp"

#include <limits>

#include "base/text.hpp"
#include "dg/linear_space.hpp"
#include "dg/solver.hpp"
#include "physics/scalar/floating.hpp"
#include "physics/scalar/steady.hpp"

namespace weft {
namespace {

/// Holds the mean of one cell of each body whose level nothing else fixes, by a spring on it.
class Anchors {
 public:
  explicit Anchors(const DgProblem& problem)
      : problem_(problem), space_(problem.space), bodies_(problem.linear) {
    if (bodies_.floating().empty()) return;
    std::vector<GlobalIndex> lowest(problem.linear.bodies.count, std::numeric_limits<GlobalIndex>::max());
    const auto id = [&](Index cell) { return problem.display.mesh.vertex_ids[space_.start(cell)]; };
    for (Index cell = 0; cell < space_.owned; ++cell)
      lowest[body_of(cell)] = std::min(lowest[body_of(cell)], id(cell));
    problem.comm.reduce(lowest, MPI_MIN);
    for (Index cell = 0; cell < space_.owned; ++cell) {
      if (id(cell) == lowest[body_of(cell)] && std::ranges::binary_search(bodies_.floating(), body_of(cell)))
        held_.push_back(cell);
    }
    CellMatrices unused(space_);
    volumes_.resize(space_.owned_size());
    problem.assembler.assemble_cells({{{DIFFUSION, 0, {1.0}}}, std::vector(problem.linear.labels.size(), 0)},
                                     {}, unused, volumes_);
  }

  const Array<std::uint8_t>& fixed_vertices() const { return bodies_.fixed(); }

  /// Adds the springs, and takes a small mismatch out of the load.
  void hold(DgMatrix& matrix, std::span<double> load) {
    if (bodies_.floating().empty()) return;
    const std::vector<double> excess = bodies_.excess(load_on_vertices(space_, load));
    for (std::size_t i = 0; i < load.size(); ++i)
      load[i] -= excess[body_of(space_.cell_of[i / space_.width])] * volumes_[i];
    for (const Index cell : held_) spring(matrix, cell) *= 2;
  }

  /// Refuses a solution that pulls on a spring, and shifts the others to a mean of zero.
  void settle(DgMatrix& matrix, std::span<const double> load, Array<double>& u) const {
    if (bodies_.floating().empty()) return;
    std::vector<double> pulls(problem_.linear.bodies.count, 0.0);
    std::vector<double> integrals = pulls;
    for (const Index cell : held_)
      pulls[body_of(cell)] =
          spring(matrix, cell) / 2 * u[space_.start(cell)] / space_.reference(cell).constant();
    for (std::size_t i = 0; i < load.size(); ++i)
      integrals[body_of(space_.cell_of[i / space_.width])] += volumes_[i] * u[i];
    problem_.comm.reduce(pulls, MPI_SUM);
    problem_.comm.reduce(integrals, MPI_SUM);
    const std::vector<double> means = bodies_.levels(pulls, load_on_vertices(space_, load), integrals);
    for (Index cell = 0; cell < space_.owned; ++cell)
      u[space_.start(cell)] -= means[body_of(cell)] / space_.reference(cell).constant();
    space_.update(u);
  }

 private:
  Index body_of(Index cell) const { return problem_.linear.bodies.of_vertex[space_.vertices(cell)[0]]; }
  double& spring(DgMatrix& matrix, Index cell) const {
    return *matrix.block(space_.pattern.place_of(space_.first_node[cell], space_.first_node[cell]));
  }

  const DgProblem& problem_;
  const DgSpace& space_;
  FloatingBodies bodies_;
  std::vector<Index> held_;
  Array<double> volumes_;  ///< the integral of each mode
};

}  // namespace

Array<double> starting_coefficients(const DgProblem& problem) {
  Array<double> u(problem.space.ghosted_size(), 0.0);
  if (!problem.linear.nonlinear()) return u;
  add_linear_function(problem.space, starting_values(problem.linear), u);
  problem.space.update(u);
  return u;
}

Solution solve_steady(DgProblem& problem) {
  const Problem& linear = problem.linear;
  Anchors anchors(problem);
  DgSolver solver = linear.timings.measure(Phase::setup, [&] {
    return DgSolver(problem.space, problem.given.solver, linear.symmetric(), anchors.fixed_vertices());
  });
  Array<double> load(problem.space.owned_size());
  Solution solution;
  solution.u = starting_coefficients(problem);
  const auto announce_assembly = [&] {
    const auto blocks = problem.comm.sum(static_cast<GlobalIndex>(problem.space.pattern.size()));
    linear.timings.announce(Phase::assemble, counted(blocks * problem.space.width * problem.space.width,
                                                     "matrix entry", "matrix entries"));
  };

  iterate(linear, count_of(load), solution, [&](Array<double>& u) {
    problem.assemble(problem.state(0, u), &solver.matrix(), load);
    anchors.hold(solver.matrix(), load);
    if (!linear.nonlinear()) announce_assembly();
    linear.timings.measure(Phase::solve, [&] {
      solver.accept_matrix([&] { return problem.linear_matrix(problem.state(0, u), 0); });
      solver.solve(load, u);
    });
    anchors.settle(solver.matrix(), load, u);
  });
  if (linear.nonlinear()) announce_assembly();
  solution.convergence = solver.convergence();
  return solution;
}

}  // namespace weft

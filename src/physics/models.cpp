#include "physics/models.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "physics/dg/driver.hpp"
#include "physics/euler/driver.hpp"
#include "physics/lattice/driver.hpp"
#include "physics/report.hpp"
#include "physics/scalar/driver.hpp"
#include "physics/sharing.hpp"
#include "physics/solidification/checks.hpp"
#include "physics/solidification/driver.hpp"
#include "physics/solidification/start.hpp"
#include "solve/petsc.hpp"
#include "stars/device_side.hpp"

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

ModelResults run_lattice_case(const RunRequest& request, const Case& given, const Resources& resources,
                              Course& course) {
  const LatticeProblem problem(given, resources);
  if (!given.petsc_options.empty() || !request.petsc_options.empty() || given.solver.plain_petsc)
    notice(
        "multigrid without mesh.refine does not use PETSc, so PETSc's options and solver.backend have no "
        "effect.");
  ModelResults results;
  if (request.dry_run) {
    check_lattice(problem);
    report_sound(resources.comm, given, problem.memory_mb);
  } else {
    results.summary = run_lattice(problem, course.timings, course.folder, results.effort);
  }
  return results;
}

/// Takes a case from its checkpoint, if it has one.
void resume(const Comm& comm, const Mesh& mesh, const std::filesystem::path& checkpoint, Case& given,
            Course& course) {
  if (!given.time || checkpoint.empty()) return;
  const Checkpoint& start = course.start.emplace(
      course.timings.measure(Phase::read, [&] { return read_checkpoint(comm, mesh, checkpoint); }));
  given.time = resumed(*given.time, start);
  report("{:<23}from step {}, t = {:g}, in {}", "restart", start.step, start.time, checkpoint.string());
}

/// Calls `solve` while the course has a writer of fields on `shown`, if the case wants them.
template <class Solve>
Json with_writer(const Comm& comm, const Mesh& shown, const Case& given, Course& course, Solve&& solve) {
  if (given.output.fields)
    course.timings.measure(Phase::write, [&] { course.writer.emplace(comm, shown, course.folder); });
  Json summary = solve();
  course.writer.reset();
  return summary;
}

/// The same on a partitioned mesh, whose own part of the summary comes first.
template <class Solve>
Json summarised(const LoadedMesh& loaded, Json mesh, const Mesh& shown, const Case& given, Course& course,
                Solve&& solve) {
  Json summary{
      {"mesh", std::move(mesh)},
      {"partition", {{"imbalance", loaded.balance.imbalance}, {"replication", loaded.balance.replication}}}};
  summary.update(with_writer(loaded.domain.comm, shown, given, course, solve));
  return summary;
}

ModelResults run_scalar_case(const RunRequest& request, Case& given, const Resources& resources,
                             const std::filesystem::path& checkpoint, Course& course) {
  const Comm& comm = resources.comm;
  Timings& timings = course.timings;
  LoadedMesh loaded = load_mesh(comm, given.mesh, timings, distribution_for(given, resources, true));
  resume(comm, loaded.domain.mesh, checkpoint, given, course);
  const Json mesh = timings.measure(Phase::setup, [&] { return mesh_summary(loaded); });
  const Problem problem = timings.measure(Phase::setup, [&] {
    start_petsc(comm, given.petsc_options, request.petsc_options);
    return Problem(given, loaded, resources, timings);
  });
  timings.announce(Phase::setup, counted(loaded.domain.vertices, "unknown"));
  if (request.dry_run) {
    check_scalar(problem, course.start);
    report_sound(comm, given, loaded.estimated_memory_mb * (given.time ? 1.3 : 1));
    return {};
  }
  const Json summary = summarised(loaded, mesh, loaded.domain.mesh, given, course,
                                  [&] { return run_scalar(problem, course); });
  return {summary, problem.effort};
}

ModelResults run_dg_case(const RunRequest& request, Case& given, const Resources& resources,
                         const std::filesystem::path& checkpoint, Course& course) {
  const Comm& comm = resources.comm;
  Timings& timings = course.timings;
  if (given.solver.plain_petsc)
    notice("\"dg\" always iterates on the threads, so solver.backend has no effect.");
  LoadedMesh loaded = load_mesh(comm, given.mesh, timings, dg_distribution(given));
  const Json mesh = timings.measure(Phase::setup, [&] { return mesh_summary(loaded); });
  const Problem linear = timings.measure(Phase::setup, [&] {
    start_petsc(comm, given.petsc_options, request.petsc_options);
    return Problem(given, loaded, resources, timings);
  });
  DgProblem problem = timings.measure(Phase::setup, [&] { return DgProblem(linear); });
  const double memory = memory_with_thin_cells(problem, loaded.estimated_memory_mb);
  resume(comm, problem.display.mesh, checkpoint, given, course);
  timings.announce(Phase::setup,
                   fmt::format("{} at order {}", counted(problem.unknowns, "unknown"), given.dg_order));
  if (request.dry_run) {
    check_dg(problem);
    report_sound(comm, given, memory);
    return {};
  }
  const Json summary =
      summarised(loaded, mesh, problem.display.mesh, given, course, [&] { return run_dg(problem, course); });
  return {summary, problem.effort};
}

ModelResults run_euler_case(const RunRequest& request, const Case& given, const Resources& resources,
                            Course& course) {
  const Comm& comm = resources.comm;
  Timings& timings = course.timings;
  LoadedMesh loaded = load_mesh(comm, given.mesh, timings, {.cell_bytes = flow_cell_bytes});
  const Json mesh = timings.measure(Phase::setup, [&] { return mesh_summary(loaded); });
  FlowProblem problem = timings.measure(Phase::setup, [&] {
    start_petsc(comm, given.petsc_options, request.petsc_options);
    return FlowProblem(given, loaded.domain, resources);
  });
  timings.announce(Phase::setup, counted(problem.unknowns(), "unknown"));
  if (request.dry_run) {
    check_euler(problem, timings);
    report_sound(comm, given, loaded.estimated_memory_mb);
    return {};
  }
  const Json summary =
      summarised(loaded, mesh, loaded.domain.mesh, given, course, [&] { return run_euler(problem, course); });
  return {summary, problem.residual.effort()};
}

ModelResults run_solidification_case(const RunRequest& request, Case& given, const Resources& resources,
                                     const std::filesystem::path& checkpoint, Course& course) {
  const Comm& comm = resources.comm;
  if (!request.petsc_options.empty())
    notice("solidification does not use PETSc, so its options have no effect.");
  const NodeGrid grid(comm, given, course.timings);
  resume(comm, grid.mesh(), checkpoint, given, course);
  const TimeSettings time = given.time.value_or(TimeSettings{});
  const double safe_step = check_step(comm, given.solidification, grid, time.step_size(), resources.simd);
  if (request.dry_run) {
    first_nodes(comm, given.solidification, grid.mesh(), course.start, resources.simd);
    if (resources.device() != nullptr)
      DeviceSide::require_room(grid.stencil(), *resources.device(), resources.device_memory());
    report_sound(comm, given, grid.memory_mb());
    return {};
  }
  ModelResults results{course.timings.measure(Phase::setup, [&] { return grid.summary(); }), {}};
  results.summary.update(with_writer(comm, grid.mesh(), given, course, [&] {
    return run_solidification(given, time, grid, resources, course, results.effort);
  }));
  results.summary["time"]["safe_step"] = safe_step;
  return results;
}

}  // namespace

ModelResults run_model(const RunRequest& request, Case& given, const Resources& resources,
                       const std::filesystem::path& checkpoint, Course& course) {
  if (given.physics == Physics::euler) return run_euler_case(request, given, resources, course);
  if (given.physics == Physics::solidification)
    return run_solidification_case(request, given, resources, checkpoint, course);
  if (given.dg_order > 0) return run_dg_case(request, given, resources, checkpoint, course);
  if (wants_lattice(given)) return run_lattice_case(request, given, resources, course);
  return run_scalar_case(request, given, resources, checkpoint, course);
}

}  // namespace weft

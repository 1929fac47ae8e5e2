#include "physics/run.hpp"

#include <nlohmann/json.hpp>

#include "base/cores.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "io/write_results.hpp"
#include "physics/dg/driver.hpp"
#include "physics/euler/driver.hpp"
#include "physics/lattice/driver.hpp"
#include "physics/report.hpp"
#include "physics/scalar/driver.hpp"
#include "physics/sharing.hpp"
#include "solve/petsc.hpp"
#include "weft/version.hpp"

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

constexpr int summary_format = 1;

std::vector<std::filesystem::path> inputs_of(const Case& given) {
  std::vector<std::filesystem::path> inputs{given.file, given.mesh.file, given.mesh.facets};
  if (given.equation.flow) inputs.push_back(given.equation.flow->file);
  return inputs;
}

std::filesystem::path checkpoint_for(const Comm& comm, const RunRequest& request, const Case& given) {
  if (request.restart.empty()) return {};
  if (!given.time)
    throw InputError("--restart: {} has no [time], and only a transient run can restart.",
                     given.file.string());
  return find_checkpoint(comm, request.restart);
}

/// Says at once, while there is time to stop, that this run will replace one that could have been continued.
void notice_replaced_series(const std::filesystem::path& folder, const std::filesystem::path& checkpoint) {
  std::error_code absent;
  if (!exists(folder / checkpoint_name, absent)) return;
  if (checkpoint.empty() && !exists(folder / "summary.json", absent)) {
    notice("{0} holds an unfinished run, which this one will replace. --restart {0} would continue it.",
           folder.string());
  } else if (!checkpoint.empty() && !equivalent(absolute(checkpoint).parent_path(), folder, absent)) {
    notice(
        "the results in {} will be replaced, since the checkpoint is from another folder. To keep them, use "
        "-o.",
        folder.string());
  }
}

Json run_summary(const Resources& resources, const Effort& effort) {
  return {{"ranks", resources.comm.size()},
          {"threads", resources.threads},
          {"simd", name_of(resources.simd)},
          {"devices", devices_summary(resources, effort)},
          {"version", version}};
}

Json seconds_summary(const Timings& timings) {
  Json seconds;
  for (std::size_t i = 0; i < phase_names.size(); ++i)
    seconds[phase_names[i]] = timings.slowest(static_cast<Phase>(i));
  seconds["total"] = timings.total();
  return seconds;
}

struct ModelResults {
  Json summary;
  Effort effort;
};

ModelResults run_on_lattice(const RunRequest& request, const Case& given, const Resources& resources,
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

/// The summary of a run on a partitioned mesh. `solve` returns the model's part, and has a writer of fields
/// on `shown`.
template <class Solve>
Json summarised(const LoadedMesh& loaded, Json mesh, const Mesh& shown, const Case& given, Course& course,
                Solve&& solve) {
  Json summary{
      {"mesh", std::move(mesh)},
      {"partition", {{"imbalance", loaded.balance.imbalance}, {"replication", loaded.balance.replication}}}};
  if (given.output.fields)
    course.timings.measure(Phase::write,
                           [&] { course.writer.emplace(loaded.domain.comm, shown, course.folder); });
  summary.update(solve());
  course.writer.reset();
  return summary;
}

ModelResults run_on_mesh(const RunRequest& request, Case& given, const Resources& resources,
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

ModelResults run_high_order(const RunRequest& request, Case& given, const Resources& resources,
                            const std::filesystem::path& checkpoint, Course& course) {
  const Comm& comm = resources.comm;
  Timings& timings = course.timings;
  LoadedMesh loaded = load_mesh(comm, given.mesh, timings, dg_distribution(given));
  const Json mesh = timings.measure(Phase::setup, [&] { return mesh_summary(loaded); });
  const Problem linear = timings.measure(Phase::setup, [&] {
    start_petsc(comm, given.petsc_options, request.petsc_options);
    return Problem(given, loaded, resources, timings);
  });
  DgProblem problem = timings.measure(Phase::setup, [&] { return DgProblem(linear); });
  resume(comm, problem.display.mesh, checkpoint, given, course);
  timings.announce(Phase::setup,
                   fmt::format("{} at order {}", counted(problem.unknowns, "unknown"), given.dg_order));
  if (request.dry_run) {
    check_dg(problem);
    report_sound(comm, given, loaded.estimated_memory_mb);
    return {};
  }
  const Json summary =
      summarised(loaded, mesh, problem.display.mesh, given, course, [&] { return run_dg(problem, course); });
  return {summary, problem.effort};
}

ModelResults run_flow(const RunRequest& request, const Case& given, const Resources& resources,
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
    report_sound(comm, given, loaded.estimated_memory_mb);
    return {};
  }
  const Json summary =
      summarised(loaded, mesh, loaded.domain.mesh, given, course, [&] { return run_euler(problem, course); });
  return {summary, problem.residual.effort()};
}

ModelResults run_model(const RunRequest& request, Case& given, const Resources& resources,
                       const std::filesystem::path& checkpoint, Course& course) {
  if (given.physics == Physics::euler) return run_flow(request, given, resources, course);
  if (given.dg_order > 0) return run_high_order(request, given, resources, checkpoint, course);
  if (wants_lattice(given)) return run_on_lattice(request, given, resources, course);
  return run_on_mesh(request, given, resources, checkpoint, course);
}

}  // namespace

void run_case(const Comm& comm, const RunRequest& request) {
  Timings timings(comm);
  Case given = load_case(comm, request.case_file, request.overrides);
  std::optional<StopSignals> signals;
  if (given.time && !request.dry_run) signals.emplace();
  const std::filesystem::path checkpoint = checkpoint_for(comm, request, given);
  const Resources resources =
      timings.measure(Phase::setup, [&] { return Resources(comm, request.resources); });
  const std::filesystem::path output =
      request.output.empty() ? given.file.stem().concat(".out") : request.output;
  OutputFolder folder(comm, output, "run", is_result_file, inputs_of(given));
  if (comm.is_root()) refuse_foreign_files(output);
  if (comm.is_root()) notice_replaced_series(output, checkpoint);
  report("Weft {}: {} on {} x {}, {}", version, given.file.string(), counted(comm.size(), "rank"),
         counted(resources.threads, "thread"), resources.description());
  const Placement placement = report_placement(comm, resources.threads);

  EnergyMeter energy(resources);
  if (!request.dry_run)
    folder.stage("case.toml", fmt::format("{}\n\n{}", resolved_case_title, given.resolved));
  Course course{.folder = folder, .timings = timings, .signals = signals ? &*signals : nullptr};
  const auto [results, effort] = run_model(request, given, resources, checkpoint, course);
  if (request.dry_run) return;

  Json summary = {{"format", summary_format}, {"mesh", nullptr}};
  summary["run"] = run_summary(resources, effort);
  summary["run"].update({{"nodes", placement.nodes}, {"oversubscribed", placement.oversubscribed}});
  summary.update(results);
  if (const Json joules = energy.summary(); !joules.empty()) summary["energy"] = joules;
  summary["seconds"] = seconds_summary(timings);
  summary["peak_memory_mb"] = comm.all_gather(std::array{peak_memory_mb()});
  folder.stage("summary.json", summary.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
  folder.commit();

  timings.announce(Phase::write, folder.path().string());
  report("{:<10}{:>8.3f} s", "total", timings.total());
  report_devices(summary);
  if (!wants_lattice(given)) report_unused_petsc_options();
  report_results(given, summary);
}

}  // namespace weft

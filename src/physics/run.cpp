#include "physics/run.hpp"

#include <nlohmann/json.hpp>

#include "base/cores.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "io/write_results.hpp"
#include "physics/lattice/problem.hpp"
#include "physics/models.hpp"
#include "physics/report.hpp"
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

}  // namespace

void run_case(const Comm& comm, const RunRequest& request) {
  Timings timings(comm);
  Case given = load_case(comm, request.case_file, request.overrides);
  std::optional<StopSignals> signals;
  if (given.time && !request.dry_run) signals.emplace();
  const std::filesystem::path checkpoint = checkpoint_for(comm, request, given);
  const Resources resources =
      timings.measure(Phase::setup, [&] { return Resources(comm, resources_for(given, request.resources)); });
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
  if (!wants_lattice(given) && given.physics != Physics::solidification) report_unused_petsc_options();
  report_results(given, summary);
}

}  // namespace weft

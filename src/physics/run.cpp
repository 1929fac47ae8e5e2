#include "physics/run.hpp"

#include <nlohmann/json.hpp>

#include "base/cores.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "io/write_results.hpp"
#include "physics/lattice/problem.hpp"
#include "physics/model.hpp"
#include "physics/report.hpp"
#include "physics/sharing.hpp"
#include "solve/petsc.hpp"
#include "weft/version.hpp"

namespace weft::physics {
namespace {

using Json = nlohmann::ordered_json;

constexpr int summary_format = 1;

std::vector<std::filesystem::path> inputs_of(const casefile::Case& input) {
  std::vector<std::filesystem::path> inputs{input.file, input.mesh.file, input.mesh.facets};
  for (const casefile::FieldSource& source : input.fields) inputs.push_back(source.file);
  inputs.insert(inputs.end(), input.tables.begin(), input.tables.end());
  return inputs;
}

std::filesystem::path checkpoint_for(const Comm& comm, const RunRequest& request,
                                     const casefile::Case& input) {
  if (request.restart.empty()) return {};
  if (!input.time)
    throw InputError("--restart: {} has no [time], and only a transient run can restart.",
                     input.file.string());
  return io::find_checkpoint(comm, request.restart);
}

/// Says at once, while there is time to stop, that this run will replace a time series.
void notice_replaced_series(const io::OutputFolder& folder, const std::filesystem::path& checkpoint) {
  const std::vector<std::string> earlier = folder.earlier_results();
  const auto frames =
      std::ranges::count_if(earlier, [](const std::string& name) { return name.starts_with("solution-"); });
  const bool can_go_on = std::ranges::count(earlier, io::checkpoint_name) > 0;
  if (frames == 0 && !can_go_on) return;
  const std::string place = folder.path().string();
  if (std::error_code absent; !checkpoint.empty()) {
    if (!equivalent(absolute(checkpoint).parent_path(), folder.path(), absent))
      notice(
          "the results in {} will be replaced, since the checkpoint is from another folder. To keep them, "
          "use -o.",
          place);
    return;
  }
  notice("{} holds {} run, which this one will replace: {}{}. To keep it, use -o{}.", place,
         std::ranges::count(earlier, "summary.json") > 0 ? "a finished" : "an unfinished",
         counted(frames, "written step"), can_go_on ? " and a checkpoint" : "",
         can_go_on ? fmt::format("; its own case would go on with --restart {}", place) : "");
}

/// Takes a case from its checkpoint.
void resume(const Comm& comm, const mesh::Mesh& mesh, const std::filesystem::path& checkpoint,
            casefile::Case& input, RunContext& context) {
  const io::Checkpoint& start = context.start.emplace(
      context.timings.measure(Phase::read, [&] { return io::read_checkpoint(comm, mesh, checkpoint); }));
  input.time = resumed(input.time.value_or(casefile::TimeSettings{}), start);
  report("{:<23}from step {}, t = {:g}, in {}", "restart", start.step, start.time, checkpoint.string());
}

void deliver_results(const Comm& comm, const Model& model, const Results& results, RunContext& context) {
  if (context.sink && !results.fields.empty())
    context.sink(results.mesh ? *results.mesh : *model.output_mesh(), 0, results.fields);
  if (context.folder == nullptr) return;
  if (results.mesh) context.writer.emplace(comm, *results.mesh, *context.folder);
  if (context.writer && !results.fields.empty()) context.writer->write_steady(results.fields);
  context.writer.reset();
  for (const auto& [name, text] : results.tables) context.folder->stage(name, text);
}

Json run_summary(const assembly::Resources& resources, const assembly::Effort& effort) {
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

Json traffic_summary(const Timings& timings) {
  const auto counts = [](const Traffic& traffic) {
    return Json{{"messages", traffic.messages},
                {"bytes", traffic.bytes},
                {"exchanges", traffic.exchanges},
                {"global_sums", traffic.global_sums}};
  };
  const Traffic total = timings.total_traffic();
  Json phases;
  for (std::size_t i = 0; i < phase_names.size(); ++i)
    phases[phase_names[i]] = counts(timings.busiest(static_cast<Phase>(i)));
  phases["total"] = counts(total);
  return phases;
}

Json whole_summary(const Results& results, const assembly::Resources& resources, const Placement& placement,
                   EnergyMeter& energy, const Timings& timings) {
  Json summary = {{"format", summary_format}, {"mesh", nullptr}};
  summary["run"] = run_summary(resources, results.effort);
  summary["run"].update({{"nodes", placement.nodes}, {"oversubscribed", placement.oversubscribed}});
  summary.update(results.summary);
  if (const Json joules = energy.summary(); !joules.empty()) summary["energy"] = joules;
  summary["warnings"] = Json::array();
  for (const auto& [code, text] : warnings()) summary["warnings"].push_back({{"code", code}, {"text", text}});
  summary["seconds"] = seconds_summary(timings);
  summary["communication"] = traffic_summary(timings);
  summary["peak_memory_mb"] = resources.comm.all_gather(std::array{peak_memory_mb()});
  return summary;
}

void conclude(const Comm& comm, const RunRequest& request) {
  for (const Warning& warning : warnings()) report("{:<10}{}", "warning", warning.line());
  const Index count = comm.max(comm.is_root() ? count_of(warnings()) : 0);
  if (request.strict && count > 0) throw RunError("--strict: the run has {}.", counted(count, "warning"));
}

}  // namespace

assembly::Resources resources_of(const Comm& comm, const casefile::Case& input,
                                 const assembly::ResourceRequest& request) {
  assembly::ResourceRequest wanted = resources_for(input, request);
  wanted.useful_threads = useful_threads(input);
  return {comm, wanted};
}

Results run_case(const Comm& comm, casefile::Case input, const RunRequest& request, Timings& timings,
                 const Caller& caller) {
  const std::filesystem::path checkpoint = checkpoint_for(comm, request, input);
  if (!checkpoint.empty() && input.mesh.curved && !io::follows_curves(comm, checkpoint)) {
    input.mesh.curved = false;
    input.mesh.straight_checkpoint = true;
  }
  const assembly::Resources resources =
      timings.measure(Phase::setup, [&] { return resources_of(comm, input, request.resources); });
  std::optional<io::OutputFolder> folder;
  if (caller.writes) {
    folder.emplace(comm, request.output.empty() ? input.file.stem().concat(".out") : request.output, "run",
                   io::is_result_file, inputs_of(input));
    if (comm.is_root()) io::spare_foreign_files(*folder);
    notice_replaced_series(*folder, checkpoint);
  }
  const bool replaces = folder && checkpoint.empty() && !folder->earlier_results().empty();
  report("Weft {}: {} on {} x {}, {}", version, input.file.string(), counted(comm.size(), "rank"),
         counted(resources.threads, "thread"), resources.description());
  const Placement placement = report_placement(comm, resources.threads);

  EnergyMeter energy(resources);
  if (folder && !request.dry_run)
    folder->stage("case.toml", fmt::format("{}\n\n{}", io::resolved_case_title, input.resolved));
  RunContext context{.folder = folder ? &*folder : nullptr,
                     .timings = timings,
                     .signals = caller.signals,
                     .curved = input.mesh.curved,
                     .sink = caller.sink,
                     .sinks_series = caller.sinks_series};
  const std::unique_ptr<Model> model = [&] {
    const Interruptible until_first_step(comm);
    return make_model({input, resources, timings, request.petsc_options, caller.loader});
  }();
  if (!checkpoint.empty()) resume(comm, *model->output_mesh(), checkpoint, input, context);
  if (request.dry_run) {
    report_sound(comm, input, model->check(context.start));
    conclude(comm, request);
    return {};
  }

  // The mesh is written first, so that a disk too small for it stops the run before the solve.
  if (const mesh::Mesh* mesh = model->output_mesh(); folder && mesh != nullptr && input.output.fields)
    timings.measure(Phase::write, [&] { context.writer.emplace(comm, *mesh, *folder); });
  Results results = [&] {
    std::optional<Interruptible> if_steady;  // A transient run marks its own steps.
    if (!input.time) if_steady.emplace(comm);
    return model->solve(context);
  }();
  timings.measure(Phase::write, [&] { deliver_results(comm, *model, results, context); });
  results.tables.merge(context.histories);
  results.summary = whole_summary(results, resources, placement, energy, timings);
  if (folder) {
    folder->stage("summary.json", summary_text(results) + '\n');
    folder->commit();
    timings.announce(Phase::write,
                     folder->path().string() + (replaces ? ", in place of the earlier results" : ""));
  }
  report("{:<10}{:>8.3f} s", "total", timings.total());
  report_devices(results.summary);
  if (!wants_lattice(input) && input.physics != casefile::Physics::solidification)
    solve::report_unused_petsc_options();
  report_results(input, results.summary);
  conclude(comm, request);
  return results;
}

void run_case(const Comm& comm, const RunRequest& request) try {
  Timings timings(comm);
  forget_warnings();
  casefile::Case input = casefile::load_case(comm, request.case_file, request.overrides);
  std::optional<StopSignals> signals;
  if (input.time && !request.dry_run) signals.emplace();
  run_case(comm, std::move(input), request, timings, {.signals = signals ? &*signals : nullptr});
} catch (const Interrupted& stop) {
  throw RunError("{} before the first step was finished. Nothing was written{}.", stop.what(),
                 request.restart.empty() ? "" : ", and the same command will go on from the same checkpoint");
}

}  // namespace weft::physics

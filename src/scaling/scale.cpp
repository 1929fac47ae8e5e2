#include "scaling/scale.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/file.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "casefile/case.hpp"
#include "io/read_mesh.hpp"
#include "physics/meshing.hpp"
#include "physics/run.hpp"
#include "physics/trial_mesh.hpp"
#include "scaling/jobs.hpp"
#include "scaling/points.hpp"
#include "scaling/slurm.hpp"

namespace weft::scaling {
namespace {

namespace fs = std::filesystem;

/// The most that this machine loads, which may be a login node.
constexpr double most_cells_here = 2e6;

std::set<int> ranks_of(const ScaleRequest& request, int cores) {
  if (!request.ranks.empty()) return {request.ranks.begin(), request.ranks.end()};
  if (request.slurm) throw InputError("--slurm needs --ranks, as in --ranks 1,2,4.");
  const int most = std::max(1, cores / std::ranges::max(request.threads));
  std::set<int> ranks{most};
  for (int count = 1; count < most; count *= 2) ranks.insert(count);
  return ranks;
}

std::vector<Layout> layouts_of(const ScaleRequest& request) {
  const int cores = cores_at_hand();
  // Only here do we know how many cores there are. Elsewhere the runs themselves tell.
  const bool here = !request.slurm && request.launcher.empty();
  std::vector<Layout> layouts;
  for (const std::string& device : request.devices) {
    if (std::ranges::count(layouts, device, &Layout::device) > 0) continue;
    for (const int threads : std::set(request.threads.begin(), request.threads.end())) {
      for (const int ranks : ranks_of(request, cores))
        layouts.push_back({device, ranks, threads, here && ranks * threads > cores});
    }
  }
  return layouts;
}

/// Each axis makes up for the rounding of the shorter ones before it.
std::string grown_box(const mesh::Box& box, double growth) {
  std::vector<GlobalIndex> cells(box.cells.begin(), box.cells.begin() + dimension_of(box.shape));
  std::vector<GlobalIndex*> axes(cells.size());
  std::ranges::transform(cells, axes.begin(), [](GlobalIndex& count) { return &count; });
  std::ranges::stable_sort(axes, {}, [](const GlobalIndex* count) { return *count; });
  int left = count_of(axes);
  for (GlobalIndex* count : axes) {
    const auto before = static_cast<double>(*count);
    *count = std::llround(before * std::pow(growth, 1.0 / left--));
    growth *= before / static_cast<double>(*count);
  }
  return fmt::format("mesh.box.cells=[{}]", fmt::join(cells, ", "));
}

int dimension_of_file(const Comm& comm, const casefile::MeshSource& mesh) {
  const io::MeshOutline outline = io::outline_of(mesh.file);
  return outline.cells > most_cells_here
             ? outline.dimension
             : physics::read_mesh_file(comm, mesh, physics::Curves::followed).dimension;
}

void grow_meshes(const Comm& comm, const casefile::Case& input, std::vector<Layout>& layouts) {
  const casefile::MeshSource& mesh = input.mesh;
  const int dimension = mesh.box ? dimension_of(mesh.box->shape) : dimension_of_file(comm, mesh);
  if (!mesh.box) {
    notice(
        "{} can only grow {} times at once, so each layout takes the nearest mesh.refine. "
        "Speed-ups allow for the cells that it gets.",
        mesh.file.filename().string(), 1 << dimension);
  }
  for (Layout& layout : layouts) {
    const double growth = static_cast<double>(layout.cores()) / layouts.front().cores();
    layout.overrides = {
        mesh.box ? grown_box(*mesh.box, growth)
                 : fmt::format("mesh.refine={}", mesh.refine + std::lround(std::log2(growth) / dimension))};
  }
  const auto grows = [&](const Layout& layout) { return layout.overrides != layouts.front().overrides; };
  if (std::ranges::none_of(layouts, grows))
    notice("--weak: these layouts are too close in size for the mesh to grow.");
}

/// Finds the mistakes that only the mesh shows, such as a misspelt boundary, before any job waits in a queue.
void dry_run(const Comm& comm, const ScaleRequest& request, const casefile::Case& input) {
  const std::optional<std::vector<std::string>> coarser = physics::coarser_mesh(input, most_cells_here);
  if (!coarser) {
    return notice(
        "{} is too large to check on this machine, so the runs will be the first to see a misspelt name. "
        "`weft run --dry-run` on several nodes checks it.",
        input.mesh.place);
  }
  physics::RunRequest trial{.case_file = request.case_file,
                            .output = fs::temp_directory_path() / fmt::format("weft-dry-run-{}", getpid()),
                            .overrides = request.overrides,
                            .petsc_options = request.petsc_options,
                            .resources = {.threads = 1},
                            .dry_run = true};
  trial.overrides.insert(trial.overrides.end(), coarser->begin(), coarser->end());
  const std::string how = coarser->empty() ? "" : fmt::format(", with {}", fmt::join(*coarser, " and "));
  report("Checking the case here{}; --no-dry-run skips this.", how);
  // Warnings of a coarser mesh would not be true of the study's.
  const WithoutReport quiet(coarser->empty() ? Verbosity::notices : Verbosity::silent);
  physics::run_case(comm, trial);
}

void run_here(const ScaleRequest& request, const StudyPlan& plan) {
  for (const Layout& layout : plan.layouts) {
    run_process({"bash", write_job(request, plan, layout)}, "A study's runs need it.");
    const Measurement point = measure_layout(plan, layout);
    report("{:<16}{}", layout.name(),
           point.gap.empty() ? fmt::format("{:.3f} s", point.seconds[whole_run].median) : "failed");
  }
  print_report("");
}

/// Whether every job was accepted.
bool submit(const ScaleRequest& request, const StudyPlan& plan) {
  std::vector<std::string> jobs;
  for (const Layout& layout : plan.layouts) {
    const fs::path script = write_job(request, plan, layout);
    try {
      jobs.push_back(submit_job(script, request.sbatch_options));
    } catch (const RunError& refusal) {
      write_file(plan.folder_of(layout) / "job.log", fmt::format("{}\n", refusal.what()));
      print_error(fmt::format("{}: {}", layout.name(), refusal.what()));
      continue;
    }
    write_file(plan.folder_of(layout) / "job-id", jobs.back() + '\n');
    report("{:<16}job {}", layout.name(), jobs.back());
  }
  if (jobs.empty()) throw RunError("SLURM accepted none of the jobs.");

  report("\nTo see the results so far: weft scale --collect {}",
         shell_word(plan.folder.parent_path().string()));
  std::vector<std::string> options = request.sbatch_options;
  options.insert(options.end(), {"--nodes=1", "--ntasks=1", "--time=5",
                                 fmt::format("--dependency=afterany:{}", fmt::join(jobs, ":"))});
  try {
    report("Job {} collects them when the others have ended.",
           submit_job(write_collecting_job(plan), options));
  } catch (const RunError& refusal) {
    throw RunError("the job that collects the results was {}. Use --collect.", refusal.what());
  }
  return jobs.size() == plan.layouts.size();
}

}  // namespace

Status run_study(const Comm& comm, const ScaleRequest& request) {
  if (comm.size() > 1) throw InputError("weft scale starts the ranks itself. Start it without a launcher.");
  StudyPlan plan{
      {}, request.case_file.filename(), request.weak, request.repeats, layouts_of(request), request.network};
  if (request.slurm) require_sbatch();
  const casefile::Case input = casefile::load_case(comm, request.case_file, request.overrides);
  if (request.weak) grow_meshes(comm, input, plan.layouts);
  if (request.dry_run_first) dry_run(comm, request, input);

  plan.folder =
      new_study_folder(request.output.empty() ? input.file.stem().concat("-scaling.out") : request.output);
  // The jobs read this copy, so that an edit while they wait cannot make them solve different cases.
  write_file(plan.folder / "case.toml", input.resolved);
  write_plan(plan);
  report("{}, {} of each, in {}\n", counted(count_of(plan.layouts), "layout"), counted(plan.repeats, "run"),
         plan.folder.string());
  if (request.slurm) return submit(request, plan) ? Status::done : Status::failed;
  run_here(request, plan);
  return collect_study(comm, plan.folder, {});
}

}  // namespace weft::scaling

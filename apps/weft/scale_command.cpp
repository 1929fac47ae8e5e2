#include "scale_command.hpp"

#include <CLI/CLI.hpp>
#include <cmath>
#include <memory>

#include "scaling/scale.hpp"

namespace weft {
namespace {

template <class Value>
CLI::Option* add_list(CLI::App& command, const char* name, std::vector<Value>& values, const char* help) {
  return command.add_option(name, values, help)->delimiter(',')->allow_extra_args(false);
}

void add_study_options(CLI::App& scale, scaling::ScaleRequest& request) {
  scale.add_option("CASE", request.case_file, "The case file");
  scale.add_option("-o,--output", request.output, "The folder; default: the case's name plus -scaling.out");
  add_list(scale, "--ranks", request.ranks,
           "Numbers of ranks, as in 1,2,4; default: up to the cores there are")
      ->check(CLI::Range(1, 1 << 20));
  add_list(scale, "--threads", request.threads, "Numbers of threads for each rank; default: 1")
      ->check(CLI::Range(1, 1024));
  add_list(scale, "--device", request.devices, "Where to assemble, as in cpu,opencl; default: cpu")
      ->check(CLI::IsMember({"cpu", "opencl", "all"}));
  scale.add_option("--repeats", request.repeats, "Runs of each layout")
      ->capture_default_str()
      ->check(CLI::Range(1, 1000));
  scale.add_flag("--weak", request.weak, "Grow the mesh with the cores");
  scale.add_option("--set", request.overrides, "Overrides a key of the case")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  scale.add_option("--launcher", request.launcher, "What starts a run, with {ranks}, {threads} and {cores}");
  scale.add_flag_callback(
      "--no-dry-run", [&] { request.dry_run_first = false; }, "Do not try the case on this machine first");
}

void add_network_options(CLI::App& scale, scaling::Network& network) {
  CLI::Option* latency =
      scale.add_option("--latency", network.latency, "Predicts the times on a network with this latency")
          ->type_name("MICROSECONDS")
          ->check(CLI::Range(0.0, 1e7));
  scale.add_option("--bandwidth", network.bandwidth, "That network's bandwidth for each rank")
      ->type_name("GB/S")
      ->check(CLI::Range(1e-6, 1e6))
      ->needs(latency);
  latency->needs("--bandwidth");
}

void add_slurm_options(CLI::App& scale, scaling::ScaleRequest& request) {
  CLI::Option* slurm = scale.add_flag("--slurm", request.slurm, "Submit a job for each layout, and return");
  for (const std::string name : {"--partition", "--account", "--time"}) {
    scale
        .add_option_function<std::string>(
            name,
            [&request, name](const std::string& value) {
              request.sbatch_options.push_back(name + "=" + value);
            },
            "Goes to sbatch")
        ->needs(slurm);
  }
  scale.add_option("--sbatch", "Any other option for sbatch, as in --sbatch=--gres=gpu:1")
      ->take_all()
      ->each([&](const std::string& option) { request.sbatch_options.push_back(option); })
      ->needs(slurm);
}

}  // namespace

void add_scale_command(CLI::App& app, const Comm& comm, const std::vector<std::string>& petsc_options,
                       Status& status) {
  CLI::App* scale = app.add_subcommand("scale", "Time a case on several numbers of ranks and threads");
  const auto request = std::make_shared<scaling::ScaleRequest>();
  add_study_options(*scale, *request);
  add_network_options(*scale, request->network);
  add_slurm_options(*scale, *request);
  CLI::Option* collect = scale->add_option("--collect", "Report on the study in a folder, and run nothing");
  collect->type_name("DIR");
  scale->footer("Whatever follows -- goes to PETSc.");
  scale->callback([=, &petsc_options, &status] {
    if (*collect && scale->parse_order().size() > (request->network.is_given() ? 3U : 1U))
      throw InputError("--collect takes a folder, and nothing else but --latency and --bandwidth.");
    if (!*collect && request->case_file.empty()) throw InputError("scale needs a case file, or --collect.");
    if (std::isnan(request->network.latency + request->network.bandwidth))
      throw InputError("--latency and --bandwidth must be numbers.");
    request->petsc_options = petsc_options;
    status = *collect ? scaling::collect_study(comm, collect->as<std::string>(), request->network)
                      : scaling::run_study(comm, *request);
  });
}

}  // namespace weft

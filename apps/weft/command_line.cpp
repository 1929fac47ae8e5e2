#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/launch.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "bench/bench.hpp"
#include "casefile/keys.hpp"
#include "drawing_commands.hpp"
#include "mesh_commands.hpp"
#include "physics/run.hpp"
#include "scale_command.hpp"
#include "solve/petsc.hpp"
#include "tuning/tune.hpp"
#include "weft/version.hpp"

namespace weft {
namespace {

/// Adds an option that takes one of some words, and calls `take` with its value.
template <class Value, class Take>
void add_choice(CLI::App& command, const char* name, const char* help,
                const std::map<std::string, Value>& choices, Take take) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) words.push_back(choice.first);
  command
      .add_option_function<std::string>(
          name, [=](const std::string& word) { take(choices.at(word)); }, help)
      ->check(CLI::IsMember(words));
}

void add_shared_options(CLI::App& command, assembly::ResourceRequest& resources,
                        std::vector<std::string>& overrides) {
  command
      .add_option_function<int>(
          "--threads", [&](int count) { resources.threads = count; },
          "Threads for each rank; default: its cores")
      ->check(CLI::Range(1, 1024));
  command
      .add_option("--device-memory", resources.device_memory_mb, "The MB of a device's memory to use at most")
      ->type_name("MB")
      ->check(CLI::Range(1, 1 << 30));
  add_choice<Simd>(command, "--simd", "The instruction set; default: the best there is",
                   {{"baseline", Simd::baseline}, {"avx2", Simd::avx2}, {"avx512", Simd::avx512}},
                   [&](Simd simd) { resources.simd = simd; });
  command.add_option("--set", overrides, "Overrides a key of the case, as in solver.tolerance=1e-10")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_device_option(CLI::App& command, assembly::ResourceRequest& resources) {
  add_choice<assembly::Processors>(
      command, "--device", "Where to assemble; all is the CPU and the devices together. Default: cpu",
      {{"cpu", assembly::Processors::cpu},
       {"opencl", assembly::Processors::opencl},
       {"all", assembly::Processors::all}},
      [&](assembly::Processors processors) { resources.processors = processors; });
}

class CommandLine {
 public:
  explicit CommandLine(const Comm& comm) : comm_(comm) {
    app_.set_version_flag("--version", "weft " + std::string(version));
    app_.require_subcommand(1);
    add_run();
    add_mesh_commands(app_, comm_, status_);
    add_bench();
    add_scale_command(app_, comm_, run_.petsc_options, status_);
    add_device_commands();
    add_drawing_commands(app_, comm_, status_);
    app_.add_subcommand("keys", "List the keys of a case file")->callback([] {
      print_report(casefile::key_reference());
    });
  }

  Status execute(std::vector<std::string> arguments) {
    const auto divider = std::ranges::find(arguments, "--");
    if (divider != arguments.end()) run_.petsc_options.assign(divider + 1, arguments.end());
    arguments.erase(divider, arguments.end());
    if (arguments.empty()) throw InputError("give a command.\n\n{}", app_.help());
    refuse_unknown_command(arguments.front());
    std::ranges::reverse(arguments);
    try {
      app_.parse(arguments);
    } catch (const CLI::ParseError& error) {
      if (error.get_name() == "ExtrasError")
        throw InputError("{}. Options for PETSc go after --.", error.what());
      if (error.get_exit_code() != 0) throw InputError("{}. Add --help for the usage.", error.what());
      if (comm_.is_root()) app_.exit(error);
    }
    return status_;
  }

 private:
  void refuse_unknown_command(const std::string& word) const {
    std::vector<std::string> commands;
    for (const CLI::App* command : app_.get_subcommands({})) commands.push_back(command->get_name());
    if (word.starts_with('-') || std::ranges::count(commands, word) > 0) return;
    throw InputError("no command \"{}\".{} The commands are: {}.", word, suggestion(word, commands),
                     listed(commands));
  }

  void add_run() {
    CLI::App* run = app_.add_subcommand("run", "Solve a case");
    run->add_option("CASE", run_.case_file, "The case file")->required();
    run->add_option("-o,--output", run_.output,
                    "The folder for the results; default: the case's name plus .out");
    add_device_option(*run, run_.resources);
    add_shared_options(*run, run_.resources, run_.overrides);
    run->add_flag("--dry-run", run_.dry_run, "Check everything and estimate the memory, but do not solve");
    run->add_flag("--strict", run_.strict, "End with status 1 if there is a warning");
    run->add_option("--restart", run_.restart, "Go on from the checkpoint in this folder")->type_name("DIR");
    run->footer("Whatever follows -- goes to PETSc.");
    run->callback([this] { physics::run_case(comm_, run_); });
  }

  void add_bench() {
    CLI::App* bench = app_.add_subcommand("bench", "Time a case's hot loop, or the kernels alone");
    CLI::Option* file = bench->add_option("CASE", bench_.case_file, "The case file");
    CLI::Option* kernels = bench->add_flag("--kernels")
                               ->description("Time every variant of the integration kernels")
                               ->excludes(file);
    CLI::Option* ablation =
        bench->add_flag("--ablation")->description("Switch the optimisations off one at a time")->needs(file);
    CLI::Option* parts =
        bench->add_option("--parts", bench_.parts, "Partition the mesh for so many ranks, as in 64,4096")
            ->delimiter(',')
            ->allow_extra_args(false)
            ->check(CLI::Range(1, 1'000'000))
            ->needs(file)
            ->excludes(ablation);
    CLI::Option* solve = bench->add_flag("--solve")
                             ->description("Time an iteration of the solver")
                             ->needs(file)
                             ->excludes(ablation, parts);
    bench
        ->add_option("--cluster-size", bench_.cluster_size,
                     "With --parts: vertices in each of the clusters that METIS sees")
        ->check(CLI::Range(1, 1'000'000'000))
        ->needs(parts);
    bench->add_flag("--single", bench_.resources.single, "With --kernels on a device: in single precision")
        ->needs(kernels);
    bench
        ->add_option("--degrees", bench_.degrees,
                     "With --kernels: of discontinuous Galerkin, as in 3,5; default: all")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::Range(1, 7))
        ->needs(kernels);
    bench->add_option("--cells", bench_.cells, "With --kernels on a device: how many")
        ->check(CLI::Range(64, 30'000'000))
        ->needs(kernels);
    add_device_option(*bench, bench_.resources);
    add_shared_options(*bench, bench_.resources, bench_.overrides);
    bench->add_option("--seconds", bench_.seconds, "How long to repeat each timed loop")
        ->check(CLI::Range(0.0, 3600.0));
    bench->add_flag("--json", bench_.json, "Print the results as JSON");
    bench->callback([=, this] {
      if (!*file && !*kernels) throw InputError("bench needs a case file, or --kernels.");
      (*kernels    ? bench::bench_kernels
       : *ablation ? bench::bench_ablation
       : *parts    ? bench::bench_partition
       : *solve    ? bench::bench_solve
                   : bench::bench_case)(comm_, bench_);
    });
  }

  void add_device_commands() {
    CLI::App* tuner = app_.add_subcommand("tune", "Find and store the fastest kernels for an OpenCL device");
    tuner->add_option("CASE", tune_.case_file,
                      "Tune this case's main kernel on its mesh; default: the usual kernels");
    add_shared_options(*tuner, tune_.resources, tune_.overrides);
    tuner->add_option("--seconds", tune_.seconds, "The time budget; default: 60")
        ->check(CLI::Range(0.0, 86400.0));
    tuner->add_flag("--json", tune_.json, "Print every trial as JSON");
    tuner->callback([this] { tuning::tune(comm_, tune_); });
    CLI::App* devices = app_.add_subcommand("devices", "List this node's OpenCL devices");
    devices->add_flag("--json", json_, "Print them as JSON");
    devices->callback([this] { tuning::print_devices(comm_, json_); });
  }

  Comm comm_;
  CLI::App app_{"Finite elements for heat and transport, on ranks, threads, SIMD lanes and OpenCL devices.",
                "weft"};
  physics::RunRequest run_;
  bench::BenchRequest bench_;
  bench::BenchRequest tune_{.seconds = 60};
  bool json_ = false;
  Status status_ = Status::done;
};

}  // namespace

Status run_command(const Comm& comm, std::vector<std::string> arguments) {
  set_verbosity(comm.is_root() ? Verbosity::report : Verbosity::silent);
  Status status = Status::done;
  try {
    refuse_separate_copies(comm);
    agree(comm, [&] { status = CommandLine(comm).execute(std::move(arguments)); });
  } catch (const Error& error) {
    print_error(error.what());
    status = error.status();
  }
  solve::stop_petsc();
  return status;
}

}  // namespace weft

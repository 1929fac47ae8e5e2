#include "weft/simulation.hpp"

#include <fmt/format.h>

#include <csignal>

#include "api/arrays.hpp"
#include "api/equations.hpp"
#include "api/gathering.hpp"
#include "api/guest.hpp"
#include "base/error.hpp"
#include "casefile/adapt.hpp"
#include "physics/run.hpp"

namespace weft {
namespace api {

/// What stands behind a `Simulation`: `weft run`, with a mesh that stays and results in memory.
class SimulationEngine {
 public:
  /// Without a `text`, the case is in the file.
  SimulationEngine(MPI_Comm host, const std::filesystem::path& file, const std::string* text,
                   const SimulationOptions& options, const MeshArrays* arrays)
      : guest_(host, options.threads, options.reports ? Verbosity::report : Verbosity::notices,
               options.listener),
        options_(options),
        file_(file.string()) {
    visit([&](const StopSignals* /*signals*/) {
      if (guest_.threads() < 0 || guest_.threads() > 1024)
        throw InputError("threads must be from 1 to 1024, or 0 to have them chosen, not {}.",
                         guest_.threads());
      comm().broadcast(file_);
      text_ = text != nullptr ? *text : casefile::read_case_text(comm(), file_);
      comm().broadcast(text_);
      if (!comm().any(arrays != nullptr)) return;
      mesh::MeshSlice slice = slice_of(comm(), arrays != nullptr ? *arrays : MeshArrays{}, convention());
      HeldVertices held = held_vertices(comm(), slice);
      passed_ = std::make_unique<PassedMesh>(std::move(slice), std::move(held));
    });
    store_ = std::make_unique<MeshStore>(comm(), passed_.get(), options.keeps_mesh);
  }

  void check() {
    visit([&](const StopSignals* signals) {
      Timings timings(comm());
      const casefile::Case input = parse({});
      physics::run_case(comm(), input, {.resources = resources(input), .dry_run = true}, timings,
                        {.writes = false, .signals = signals, .loader = std::ref(*store_)});
    });
  }

  Result run(const RunOptions& options) {
    Result result;
    visit([&](const StopSignals* signals) {
      Timings timings(comm());
      const casefile::Case input = parse(options.overrides);
      std::optional<Gathering> gathering;
      const auto sink = [&](const mesh::Mesh& mesh, double time, const std::vector<io::Field>& fields) {
        if (!gathering) gathering.emplace(comm(), mesh, input, passed_.get()).add_mesh(result, convention());
        Snapshot& snapshot = result.snapshots.emplace_back(Snapshot{time});
        for (const io::Field& field : fields) snapshot.fields[field.name] = gathering->field(field);
      };
      physics::Results found = physics::run_case(
          comm(), input,
          {.output = options.output, .resources = resources(input), .restart = options.restart}, timings,
          {!options.output.empty(), signals, std::ref(*store_), sink, options.series});
      result.summary = physics::summary_text(found);
      result.tables = std::move(found.tables);
      comm().broadcast(result.summary);
      for (auto& [name, text] : result.tables) comm().broadcast(text);
    });
    return result;
  }

  SparseSystem assemble(FixedRows fixed, const std::vector<std::string>& overrides) {
    SparseSystem whole;
    visit([&](const StopSignals* /*signals*/) {
      const Interruptible throughout(comm());
      Timings timings(comm());
      casefile::Case input = parse(overrides);
      casefile::require_continuous_scalar(input, "assemble");
      casefile::refuse_adaptivity(input, "assemble");
      input.time.reset();
      const assembly::Resources at_hand = physics::resources_of(comm(), input, resources(input));
      physics::LoadedMesh loaded =
          (*store_)(input, timings, physics::scalar_distribution(input, at_hand, true));
      const physics::Problem problem(input, loaded, at_hand, timings);
      physics::ContinuousGalerkin system(problem, problem.geometry());
      Array<double> matrix(system.dofs().pattern.size());
      const Array<double> load = assemble_steady(system, system.first_iterate().values, fixed, matrix);
      whole = Gathering(comm(), system.dofs().mesh, input, passed_.get()).system(system.dofs(), matrix, load);
    });
    return whole;
  }

 private:
  const Comm& comm() const { return guest_.comm(); }

  io::NodeConvention convention() const {
    return options_.ordering == NodeOrdering::vtk ? io::NodeConvention::vtk : io::NodeConvention::gmsh;
  }

  assembly::ResourceRequest resources(const casefile::Case& input) const {
    using enum assembly::Processors;
    return {
        .threads = guest_.threads() > 0 ? std::optional(guest_.threads()) : store_->threads_of_kept(input),
        .processors = std::array{cpu, opencl, all}.at(static_cast<int>(options_.device))};
  }

  /// Ranks that solved different cases together would give an answer to none of them.
  casefile::Case parse(const std::vector<std::string>& overrides) const {
    std::vector<std::string> all = options_.overrides;
    all.insert(all.end(), overrides.begin(), overrides.end());
    const std::string mine = fmt::format("{}", fmt::join(all, "\n"));
    std::string roots = mine;
    comm().broadcast(roots);
    if (mine != roots)
      throw InputError(
          "rank {} sets other keys or values than rank 0. To solve a case on each rank, give each a "
          "communicator of its own.",
          comm().rank());
    return casefile::parse_case(text_, file_, all, store_->origin(), base_);
  }

  void visit(const std::function<void(const StopSignals*)>& work) const {
    const auto pass_signal_on = [&] {
      if (options_.stops_on_signals && StopSignals::received() != 0) std::raise(StopSignals::received());
    };
    try {
      std::optional<StopSignals> signals;
      if (options_.stops_on_signals) signals.emplace();
      forget_warnings();
      guest_.visit([&](solve::BorrowedPetsc& /*petsc*/) { work(signals ? &*signals : nullptr); });
    } catch (const Failure&) {
      pass_signal_on();
      throw;
    }
    pass_signal_on();
  }

  Guest guest_;
  SimulationOptions options_;
  std::string file_, text_;
  std::filesystem::path base_ = std::filesystem::current_path();  ///< wherever the program goes later
  std::unique_ptr<PassedMesh> passed_;
  std::unique_ptr<MeshStore> store_;
};

namespace {

SimulationEngine& engine_of(const std::unique_ptr<SimulationEngine>& engine) {
  if (!engine)
    throw Failure(Failure::Cause::input, "this Simulation has been moved from. Use the one it went to.");
  return *engine;
}

}  // namespace
}  // namespace api

Simulation Simulation::from_file(MPI_Comm comm, const std::filesystem::path& file,
                                 const SimulationOptions& options, const MeshArrays* mesh) {
  return Simulation(std::make_unique<api::SimulationEngine>(comm, file, nullptr, options, mesh));
}

Simulation Simulation::from_text(MPI_Comm comm, const std::string& text, const SimulationOptions& options,
                                 const MeshArrays* mesh) {
  return Simulation(std::make_unique<api::SimulationEngine>(comm, "case", &text, options, mesh));
}

Simulation::Simulation(std::unique_ptr<api::SimulationEngine> engine) : engine_(std::move(engine)) {}
Simulation::Simulation(Simulation&& other) noexcept = default;
Simulation& Simulation::operator=(Simulation&& other) noexcept = default;
Simulation::~Simulation() = default;

void Simulation::check() { api::engine_of(engine_).check(); }

Result Simulation::run(const RunOptions& options) { return api::engine_of(engine_).run(options); }

SparseSystem Simulation::assemble(FixedRows fixed, const std::vector<std::string>& overrides) {
  return api::engine_of(engine_).assemble(fixed, overrides);
}

}  // namespace weft

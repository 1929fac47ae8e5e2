#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string_view>

#include "weft/weft.hpp"

namespace weft {

namespace api {
class SimulationEngine;
}

#pragma GCC visibility push(default)
inline namespace v1 {

/// Starts MPI and PETSc, unless the program has, and ends those that it has started.
class Runtime {
 public:
  Runtime();
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

 private:
  bool owns_mpi_ = false, owns_petsc_ = false;
};

/// As `weft run --device`.
enum class Device : std::uint8_t { cpu, opencl, all };

/// The two differ for the solid cells of second order. meshio has VTK's.
enum class NodeOrdering : std::uint8_t { gmsh, vtk };

/// The same on all ranks.
struct SimulationOptions {
  std::vector<std::string> overrides{};  ///< KEY=VALUE, as `weft run --set` takes them
  int threads = 0;                       ///< of each rank; 0 chooses as `weft run` does
  Device device = Device::cpu;
  NodeOrdering ordering = NodeOrdering::gmsh;  ///< of the cells that are passed, and of those in results
  bool keeps_mesh = true;                      ///< a copy of it, from one run to the next
  bool reports = false;                        ///< whether rank 0 prints the report of `weft run`

  /// Takes rank 0's notices, warnings and report, in place of standard output and error.
  std::function<void(std::string_view line)> listener{};

  /// Whether SIGINT, SIGTERM and SIGUSR1 stop a run, as they do a transient `weft run`. The signal is then
  /// raised again, for the program's own handler.
  bool stops_on_signals = false;
};

/// The same on all ranks.
struct RunOptions {
  std::vector<std::string> overrides{};  ///< for this run, after those of the simulation
  std::filesystem::path output{};   ///< the folder for the files of `weft run`; without it none is written
  std::filesystem::path restart{};  ///< a checkpoint, or its folder
  bool series = false;              ///< whether a transient run returns all that its time series has
};

struct FieldArray {
  bool on_cells = false;
  int width = 1;
  std::vector<double> values{};  ///< [point or cell][width]
};

struct Snapshot {
  double time = 0;
  std::map<std::string, FieldArray> fields{};
};

/// What a run has found. Every rank has all of it. With `output.fields = false` it has no mesh and no
/// snapshots.
struct Result {
  std::string summary{};                        ///< the text of `summary.json`
  std::map<std::string, std::string> tables{};  ///< the text of the CSV files, by their names

  /// The nodes and the cells that the fields lie on, in the order of `solution.xdmf`. The points of a passed
  /// mesh keep their places, with NaN in the fields where they are no nodes, unless it is refined, parted by
  /// a contact or solved by `dg`.
  MeshArrays mesh{};
  std::map<std::string, std::vector<std::int64_t>> regions{};  ///< their cells, counted through all arrays

  std::vector<Snapshot> snapshots{};  ///< the last is the solution
};

/// A matrix in compressed sparse rows and its right side, whole on every rank. Rows are a result's points.
struct SparseSystem {
  std::vector<std::int64_t> row_starts{}, columns{};
  std::vector<double> values{}, right_side{};
};

/// Any case that `weft run` takes, with its results in memory. The mesh is read and spread once, and again
/// only if an override changes it or how it is spread.
///
/// MPI and PETSc must be running, and the communicator must stay valid, for as long as the simulation is
/// used. Every call is collective. One thread at a time may call Weft.
class Simulation {
 public:
  /// From a case file, which is read now. If there is a `mesh`, it is copied, and the case names none.
  static Simulation from_file(MPI_Comm comm, const std::filesystem::path& file,
                              const SimulationOptions& options = {}, const MeshArrays* mesh = nullptr);
  /// Likewise, from rank 0's text of a case file. Its paths are relative to the working directory of this
  /// call.
  static Simulation from_text(MPI_Comm comm, const std::string& text, const SimulationOptions& options = {},
                              const MeshArrays* mesh = nullptr);

  /// One that has been moved from can only be assigned to or destroyed.
  Simulation(Simulation&& other) noexcept;
  Simulation& operator=(Simulation&& other) noexcept;
  ~Simulation();

  /// Reads the mesh and finds every mistake that needs no solution, as `weft run --dry-run` does.
  void check();

  Result run(const RunOptions& options = {});

  /// The steady equations of Poisson or convection-diffusion with continuous elements, at t = 0. Coefficients
  /// that depend on u are taken where a solve starts. A point that is no node has the row u = 0.
  SparseSystem assemble(FixedRows fixed = FixedRows::applied, const std::vector<std::string>& overrides = {});

 private:
  explicit Simulation(std::unique_ptr<api::SimulationEngine> engine);

  std::unique_ptr<api::SimulationEngine> engine_;
};

}  // namespace v1
#pragma GCC visibility pop

}  // namespace weft

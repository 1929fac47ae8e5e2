#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "base/signals.hpp"
#include "base/timer.hpp"
#include "casefile/case.hpp"
#include "io/checkpoint.hpp"
#include "io/write_results.hpp"

namespace weft::physics {

/// Where a transient run stands.
struct Instant {
  Index step = 0;
  double time = 0;
  double step_size = 0;    ///< of the last
  bool is_output = false;  ///< whether the fields are wanted here, whatever `output.every` says
  bool is_last = false;
};

/// Whether the time series has the fields of an instant.
inline bool is_written(const Instant& now, const casefile::OutputSettings& output) {
  return now.is_last || now.is_output || (output.every > 0 && now.step % output.every == 0);
}

/// A CSV file with a row for some or all steps.
struct GrowingTable {
  std::string name;
  std::string_view text;
  bool is_rewritten = false;  ///< otherwise the text begins with that of the last call
};

/// Takes fields in memory, with their time. Collective.
using FieldSink = std::function<void(const mesh::Mesh&, double time, const std::vector<io::Field>&)>;

/// A model's part in a transient run. Every call is collective.
class Stepper {
 public:
  virtual ~Stepper() = default;

  /// If it throws `Interrupted`, the stepper must stand at the last step that it finished.
  virtual void advance() = 0;
  virtual Instant now() const = 0;

  virtual std::vector<double> probes() const = 0;
  /// What the time series shows.
  virtual std::vector<io::Field> fields() const = 0;
  /// What a restart needs.
  virtual io::VertexFields state() const = 0;
  /// Likewise, the numbers that lie on no vertex.
  virtual io::Checkpoint::Lists lists() const = 0;
  /// The table of its own that grows with the run.
  virtual GrowingTable table() const = 0;
  /// Whether a step is so brief that the fields should be written while the next ones go on.
  virtual bool is_brief() const { return false; }
};

/// Where a run's results go and, for a transient run, where it starts and what may stop it.
struct RunContext {
  io::OutputFolder* folder;  ///< null if nothing is written
  Timings& timings;
  std::optional<io::FieldWriter> writer{};
  std::optional<io::Checkpoint> start{};
  const StopSignals* signals = nullptr;
  bool curved = true;  ///< see `follows_curves`

  FieldSink sink{};                                ///< gets the last fields
  bool sinks_series = false;                       ///< and those before them that the time series has
  std::map<std::string, std::string> histories{};  ///< the text of the growing tables, once the run has ended
};

/// The steps that lead from a checkpoint to the end of a case. Refuses a checkpoint that is past it.
casefile::TimeSettings resumed(const casefile::TimeSettings& time, const io::Checkpoint& checkpoint);

/// Takes a stepper to the end, with the time series, the probes' history and the checkpoints. On a signal it
/// commits a checkpoint of the last finished step and throws a `RunError`, or `Interrupted` if there is none
/// or no folder. Collective.
void march(Stepper& stepper, const Comm& comm, const mesh::Mesh& mesh, const casefile::TimeSettings& time,
           const casefile::OutputSettings& output, RunContext& context);

}  // namespace weft::physics

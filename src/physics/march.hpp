#pragma once

#include <optional>
#include <vector>

#include "base/signals.hpp"
#include "base/timer.hpp"
#include "case/case.hpp"
#include "io/checkpoint.hpp"
#include "io/write_results.hpp"

namespace weft {

/// A model's part in a transient run. Every call is collective.
class Stepper {
 public:
  virtual ~Stepper() = default;

  virtual void advance() = 0;

  virtual std::vector<double> probes() const = 0;
  /// What the time series shows.
  virtual std::vector<Field> fields() const = 0;
  /// What a restart needs.
  virtual VertexFields state() const = 0;
  /// Stages the tables of its own that grow with the run, and adds what a restart needs of them.
  virtual void keep_histories(Checkpoint::Lists& /*lists*/, OutputFolder& /*folder*/) const {}
  /// Whether a step is so brief that the fields should be written while the next ones go on.
  virtual bool is_brief() const { return false; }
};

/// Where a run's results go and, for a transient run, where it starts and what may stop it.
struct Course {
  OutputFolder& folder;
  Timings& timings;
  std::optional<FieldWriter> writer{};
  std::optional<Checkpoint> start{};
  const StopSignals* signals = nullptr;
};

/// The steps that lead from a checkpoint to the end of a case. Refuses a checkpoint that is past it.
TimeSettings resumed(const TimeSettings& time, const Checkpoint& checkpoint);

/// Takes a stepper to the end, with the time series, the probes' history and the checkpoints. On a signal it
/// commits a checkpoint and throws a `RunError`. Collective.
void march(Stepper& stepper, const Comm& comm, const Mesh& mesh, const TimeSettings& time,
           const OutputSettings& output, Course& course);

}  // namespace weft

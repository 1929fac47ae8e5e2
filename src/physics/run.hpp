#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "assembly/resources.hpp"
#include "base/comm.hpp"
#include "physics/model.hpp"

namespace weft::physics {

struct RunRequest {
  std::filesystem::path case_file{};
  std::filesystem::path output{};        ///< empty for the case's name plus ".out"
  std::vector<std::string> overrides{};  ///< KEY=VALUE
  std::vector<std::string> petsc_options{};
  assembly::ResourceRequest resources{};
  bool dry_run = false;
  std::filesystem::path restart{};  ///< a checkpoint or its folder, or empty
  bool strict = false;              ///< a warning is a failure, once the results are written
};

/// `weft run`: from a case file to a folder of results. Collective; call it inside `agree`.
void run_case(const Comm& comm, const RunRequest& request);

/// What the program that makes a run brings to it.
struct Caller {
  bool writes = true;  ///< a folder of results
  const StopSignals* signals = nullptr;
  MeshLoader loader{};
  FieldSink sink{};  ///< see `RunContext`
  bool sinks_series = false;
};

/// The steps of that run which follow the reading of the case. The summary is complete on the root, and a dry
/// run has none. Throws `Interrupted` if a signal has left nothing saved. Collective.
Results run_case(const Comm& comm, casefile::Case input, const RunRequest& request, Timings& timings,
                 const Caller& caller);

/// The threads and devices that a run of the case takes. Collective.
assembly::Resources resources_of(const Comm& comm, const casefile::Case& input,
                                 const assembly::ResourceRequest& request);

}  // namespace weft::physics

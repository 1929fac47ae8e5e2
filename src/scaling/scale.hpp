#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/comm.hpp"
#include "base/error.hpp"
#include "scaling/plan.hpp"

namespace weft::scaling {

struct ScaleRequest {
  std::filesystem::path case_file;
  std::filesystem::path output;  ///< empty for the case's name plus "-scaling.out"
  std::vector<int> ranks;        ///< empty for the powers of two that fit, and the most that do
  std::vector<int> threads{1};
  std::vector<std::string> devices{"cpu"};
  int repeats = 3;
  bool weak = false;
  bool dry_run_first = true;
  std::vector<std::string> overrides, petsc_options;
  std::string launcher;  ///< shell text with {ranks}, {threads} and {cores}; empty to have one chosen
  Network network;
  bool slurm = false;
  std::vector<std::string> sbatch_options;
};

/// `weft scale`: runs a case on every layout and collects the results, or submits jobs that do.
Status run_study(const Comm& comm, const ScaleRequest& request);

/// `weft scale --collect`: the table, CSV and picture of a study, or of the newest in an output folder.
/// Fails if they have a gap. A `network` takes the place of the study's own.
Status collect_study(const Comm& comm, const std::filesystem::path& folder, const Network& network);

}  // namespace weft::scaling

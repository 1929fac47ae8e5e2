#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace weft::scaling {

struct Layout {
  std::string device;
  int ranks = 1, threads = 1;
  bool oversubscribed = false;
  std::vector<std::string> overrides{};  ///< what grows the mesh in a weak study

  int cores() const { return ranks * threads; }
  /// "cpu-4x2"
  std::string name() const;
};

/// That for which a study predicts the times.
struct Network {
  double latency = 0;    ///< one way, in microseconds
  double bandwidth = 0;  ///< of each rank, in GB/s

  bool is_given() const { return bandwidth > 0; }
};

/// What a scaling study is to run. It is kept in a folder of its own, which no other study ever uses:
///
///     DIR/study-N/plan.json, case.toml, scaling.csv
///                 LAYOUT/job.sh, job.log, job-id
///                        run-N/summary.json, report.txt, errors.txt, status
struct StudyPlan {
  std::filesystem::path folder;
  std::string case_name;
  bool weak = false;
  int repeats = 1;
  std::vector<Layout> layouts;  ///< the first is the baseline
  Network network{};

  std::filesystem::path folder_of(const Layout& layout) const { return folder / layout.name(); }
};

/// Makes the folder of a new study, and removes the CSV and picture that show the one before.
std::filesystem::path new_study_folder(const std::filesystem::path& output);

/// The last study to be started in an output folder; empty if there is none.
std::filesystem::path newest_study(const std::filesystem::path& output);

void write_plan(const StudyPlan& plan);

/// The plan in a study's folder, or that of the newest study in an output folder.
StudyPlan read_plan(const std::filesystem::path& folder);

}  // namespace weft::scaling

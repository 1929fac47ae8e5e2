#include "scaling/points.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "scaling/slurm.hpp"

namespace weft::scaling {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

std::string first_line(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

/// The line of a log that best says what went wrong: Weft's error, SLURM's reason, or else the first.
std::string complaint_in(const fs::path& log) {
  std::ifstream file(log);
  std::string first;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("weft: ") || line.find(" DUE TO ") != std::string::npos) return line;
    if (first.empty() && !line.starts_with("notice: ") && line.find_first_not_of("-= ") != std::string::npos)
      first = line;
  }
  return first;
}

std::string why_unfinished(const Layout& layout, const fs::path& run) {
  const fs::path folder = run.parent_path();
  std::vector<std::string> clues;
  if (const std::string job = first_line(folder / "job-id"); !job.empty()) {
    const std::string state = job_state(job, "weft-" + layout.name());
    clues.push_back(fmt::format("job {} {}", job, state.empty() ? "is unknown to SLURM" : state));
    if (state.starts_with("PENDING") || state == "RUNNING") return clues.front();
  }
  if (const std::string status = first_line(run / "status"); !status.empty())
    clues.push_back(fmt::format("{} ended with status {}", run.filename().string(), status));
  std::string complaint = complaint_in(run / "errors.txt");
  if (complaint.empty()) complaint = complaint_in(folder / "job.log");
  if (!complaint.empty()) clues.push_back(complaint);
  if (clues.empty()) return fmt::format("{} has not finished", run.filename().string());
  return fmt::to_string(fmt::join(clues, ": "));
}

/// Throws a `RunError` with the reason for a gap.
Json summary_of(const Layout& layout, const fs::path& run) {
  if (first_line(run / "status") != "0") throw RunError("{}", why_unfinished(layout, run));
  std::ifstream file(run / "summary.json");
  if (!file) throw RunError("{} left no summary.json", run.filename().string());
  Json summary = Json::parse(file);
  const int ranks = summary.at("run").at("ranks"), threads = summary.at("run").at("threads");
  if (ranks != layout.ranks || threads != layout.threads) {
    throw RunError("it ran on {} x {}, not {} x {}; check the launcher and OMP_THREAD_LIMIT", ranks, threads,
                   layout.ranks, layout.threads);
  }
  return summary;
}

Spread spread_of(std::vector<double> values) {
  std::ranges::sort(values);
  return {values.front(), (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2, values.back()};
}

Measurement combine(const Layout& layout, const std::vector<Json>& summaries) {
  const Json& last = summaries.back();
  Measurement point{.layout = layout,
                    .cells = last.at("mesh").at("cells"),
                    .iterations = last.at("solver").at("iterations"),
                    .nodes = last.at("run").at("nodes"),
                    .imbalance = last.at("partition").at("imbalance"),
                    .replication = last.at("partition").at("replication")};
  point.layout.oversubscribed |= last.at("run").at("oversubscribed").get<bool>();
  for (const Json& device : last.at("run").at("devices")) {
    point.shares += fmt::format("{}{} {:.3g}", point.shares.empty() ? "" : "; ",
                                device.at("name").get<std::string>(), device.at("share").get<double>());
  }
  for (std::size_t phase = 0; phase < timed_count; ++phase) {
    std::vector<double> seconds(summaries.size());
    std::ranges::transform(summaries, seconds.begin(), [&](const Json& summary) -> double {
      return summary.at("seconds").at(timed_name(phase));
    });
    point.seconds[phase] = spread_of(seconds);
  }
  if (!last.contains("communication")) return point;
  for (std::size_t phase = 0; Traffic & traffic : point.traffic.emplace()) {
    const Json& counts = last.at("communication").at(timed_name(phase++));
    traffic = {counts.at("messages"), counts.at("bytes"), counts.at("exchanges"), counts.at("global_sums")};
  }
  return point;
}

}  // namespace

Measurement measure_layout(const StudyPlan& plan, const Layout& layout) try {
  std::vector<Json> summaries;
  for (int repeat = 1; repeat <= plan.repeats; ++repeat)
    summaries.push_back(summary_of(layout, plan.folder_of(layout) / fmt::format("run-{}", repeat)));
  return combine(layout, summaries);
} catch (const RunError& error) {
  return {layout, error.what()};
} catch (const Json::exception& error) {
  return {layout, fmt::format("a summary.json is damaged: {}", error.what())};
}

std::optional<Gain> gain_over(const Measurement& baseline, const Measurement& point, std::size_t phase) {
  const double before = baseline.seconds[phase].median, after = point.seconds[phase].median;
  if (before <= 0 || after <= 0) return {};
  const double speedup =
      static_cast<double>(point.cells) / static_cast<double>(baseline.cells) * before / after;
  return Gain{speedup, speedup * baseline.layout.cores() / point.layout.cores()};
}

}  // namespace weft::scaling

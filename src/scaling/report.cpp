#include <fmt/format.h>

#include <algorithm>

#include "base/file.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "plot/plot.hpp"
#include "scaling/prediction.hpp"
#include "scaling/scale.hpp"

namespace weft::scaling {
namespace {

namespace fs = std::filesystem;
using Points = std::vector<Measurement>;

std::string csv_of(const StudyPlan& plan, const Points& points) {
  std::string text =
      "case,study,device,ranks,threads,cores,oversubscribed,phase,speedup,efficiency,seconds,min_seconds,"
      "max_seconds,cells,nodes,iterations,imbalance,replication,shares,gap\n";
  for (const Measurement& point : points) {
    const Layout& layout = point.layout;
    for (std::size_t phase = 0; phase < timed_count; ++phase) {
      text += fmt::format("{},{},{},{},{},{},{},{},", csv_text(plan.case_name), plan.weak ? "weak" : "strong",
                          csv_text(layout.device), layout.ranks, layout.threads, layout.cores(),
                          layout.oversubscribed ? "yes" : "no", timed_name(phase));
      const std::optional<Gain> gain = gain_over(points.front(), point, phase);
      text += gain ? fmt::format("{:.6g},{:.6g},", gain->speedup, gain->efficiency) : ",,";
      const Spread& seconds = point.seconds[phase];
      text += point.gap.empty()
                  ? fmt::format("{:.6g},{:.6g},{:.6g},{},{},{},{:.6g},{:.6g},{},\n", seconds.median,
                                seconds.min, seconds.max, point.cells, point.nodes, point.iterations,
                                point.imbalance, point.replication, csv_text(point.shares))
                  : fmt::format(",,,,,,,,,{}\n", csv_text(point.gap));
    }
  }
  return text;
}

std::string label_of(const Layout& layout) {
  return fmt::format("{:<7}{:>6}{:>8}{}", layout.device, layout.ranks, layout.threads,
                     layout.oversubscribed ? '*' : ' ');
}

constexpr std::string_view label_heading = "device  ranks threads ";

void print_runs(const Points& points) {
  report("{}{:>14}{:>10}{:>8}{:>12}{:>11}{:>13}", label_heading, "cells", "seconds", "spread", "iterations",
         "imbalance", "replication");
  for (const Measurement& point : points) {
    if (!point.gap.empty()) {
      report("{}  gap: {}", label_of(point.layout), point.gap);
      continue;
    }
    const Spread& total = point.seconds[whole_run];
    report("{}{:>14}{:>10.3f}{:>7.0f}%{:>12}{:>10.1f}%{:>12.1f}%", label_of(point.layout),
           fmt::to_string(fmt::group_digits(point.cells)), total.median,
           100 * (total.max - total.min) / total.median, point.iterations, 100 * (point.imbalance - 1),
           100 * point.replication);
  }
}

void print_gains(std::string_view title, const Points& points) {
  std::string heading(label_heading);
  for (std::size_t phase = 0; phase < timed_count; ++phase)
    heading += fmt::format("{:>12}", timed_name(phase));
  report("\n{}\n{}", title, heading);
  for (const Measurement& point : points) {
    std::string line = label_of(point.layout);
    for (std::size_t phase = 0; phase < timed_count; ++phase) {
      const std::optional<Gain> gain = gain_over(points.front(), point, phase);
      line += gain ? fmt::format(" {:>6.{}f}{:>4.0f}%", gain->speedup, gain->speedup < 100 ? 2 : 0,
                                 100 * gain->efficiency)
                   : fmt::format("{:>12}", "-");
    }
    print_report(line);
  }
}

void print_tables(const StudyPlan& plan, const Points& points) {
  report("{} scaling of {}: the median of {}\n", plan.weak ? "Weak" : "Strong", plan.case_name,
         counted(plan.repeats, "run"));
  print_runs(points);
  if (points.front().gap.empty()) {
    print_gains("Speed-up and efficiency", points);
  } else {
    report("\nThere are no speed-ups, since the baseline is a gap.");
  }
  if (std::ranges::any_of(points, [](const Measurement& point) { return point.layout.oversubscribed; }))
    report("\n* oversubscribed: more threads than cores");
}

void print_prediction(const Points& predicted, const Network& network) {
  report(
      "\nPrediction, not measured: a latency of {:g} us and {:g} GB/s between all "
      "ranks\n\n{}{:>12}{:>12}{:>13}{:>10}",
      network.latency, network.bandwidth, label_heading, "seconds", "exchanges", "global sums", "MB");
  for (const Measurement& point : predicted) {
    if (!point.traffic) {
      report("{}  gap: {}", label_of(point.layout), point.gap);
      continue;
    }
    const Traffic& traffic = (*point.traffic)[whole_run];
    report("{}{:>12.3f}{:>12}{:>13}{:>10.1f}", label_of(point.layout), point.seconds[whole_run].median,
           traffic.exchanges, traffic.global_sums, 1e-6 * static_cast<double>(traffic.bytes));
  }
  if (predicted.front().gap.empty()) print_gains("Predicted speed-up and efficiency", predicted);
}

std::string prediction_csv(const Points& predicted, const Network& network) {
  std::string text =
      "device,ranks,threads,phase,latency_us,bandwidth_gb_s,messages,bytes,exchanges,global_sums,"
      "predicted_seconds,predicted_speedup\n";
  for (const Measurement& point : predicted) {
    for (std::size_t phase = 0; point.traffic && phase < timed_count; ++phase) {
      const auto [messages, bytes, exchanges, sums] = (*point.traffic)[phase];
      const std::optional<Gain> gain = gain_over(predicted.front(), point, phase);
      text += fmt::format("{},{},{},{},{:g},{:g},{},{},{},{},{:.6g},{}\n", csv_text(point.layout.device),
                          point.layout.ranks, point.layout.threads, timed_name(phase), network.latency,
                          network.bandwidth, messages, bytes, exchanges, sums, point.seconds[phase].median,
                          gain ? fmt::format("{:.6g}", gain->speedup) : "");
    }
  }
  return text;
}

/// The output folder shows its newest study. An older one, collected late, must keep to its own folder.
fs::path showcase_of(const StudyPlan& plan) {
  const fs::path output = (plan.folder / "..").lexically_normal();
  std::error_code none;
  return fs::equivalent(newest_study(output), plan.folder, none) ? output : plan.folder;
}

}  // namespace

Status collect_study(const Comm& comm, const fs::path& folder, const Network& network) {
  if (comm.size() > 1) throw InputError("weft scale --collect is one process. Start it without a launcher.");
  const StudyPlan plan = read_plan(folder);
  Points points;
  for (const Layout& layout : plan.layouts) points.push_back(measure_layout(plan, layout));
  print_tables(plan, points);

  const fs::path showcase = showcase_of(plan);
  for (const fs::path& place : {plan.folder, showcase})
    write_file(place / "scaling.csv", csv_of(plan, points));
  if (const Network& wanted = network.is_given() ? network : plan.network; wanted.is_given()) {
    const Points predicted = predict(points, wanted);
    print_prediction(predicted, wanted);
    for (const fs::path& place : {plan.folder, showcase})
      write_file(place / "prediction.csv", prediction_csv(predicted, wanted));
    report("\n{}", (showcase / "prediction.csv").string());
  }
  report("\n{}", (showcase / "scaling.csv").string());
  fs::remove(showcase / "scaling.png");
  const Status drawn = plot::plot_scaling(showcase);

  const auto gaps =
      std::ranges::count_if(points, [](const Measurement& point) { return !point.gap.empty(); });
  if (gaps > 0) {
    throw RunError("no result for {} of {}. The logs are in {}.", gaps, counted(count_of(points), "layout"),
                   plan.folder.string());
  }
  return drawn == Status::done ? Status::done : Status::failed;
}

}  // namespace weft::scaling

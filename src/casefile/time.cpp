#include "casefile/time.hpp"

#include <algorithm>
#include <cmath>

#include "base/log.hpp"
#include "base/text.hpp"
#include "casefile/coefficients.hpp"
#include "casefile/shared.hpp"

namespace weft::casefile {
namespace {

constexpr int most_outputs = 100'000;

std::vector<double> logarithmic_times(const Section& section, double end) {
  const double from = section["from"].positive();
  const auto per_decade = static_cast<double>(section["per_decade"].integer(1, 1000));
  if (from > end) section["from"].refuse("must not be after time.end");
  if (const double count = std::ceil(per_decade * std::log10(end / from)); count > most_outputs) {
    throw InputError(
        "{} gives {:g} outputs up to time.end, and the limit is {}. Raise it, or lower per_decade.",
        section["from"].place(), count, most_outputs);
  }
  std::vector<double> times;
  for (double time = from; time < end;
       time = rounded_time(from * std::pow(10.0, count_of(times) / per_decade)))
    times.push_back(time);
  return times;
}

std::vector<double> read_outputs(const Entry& entry, double end) {
  std::vector<double> times;
  if (entry.node().is_table()) {
    times = logarithmic_times(Section(entry, "a series of outputs"), end);
  } else {
    for (const Entry& time : entry.list()) {
      if (times.emplace_back(time.number()) < 0) time.refuse("must have no negative time");
    }
    if (count_of(times) > most_outputs) entry.refuse(fmt::format("must have at most {} times", most_outputs));
  }
  std::ranges::sort(times);
  if (const auto late =
          std::ranges::count_if(times, [&](double time) { return time > end * (1 + time_slack); });
      late > 0)
    notice("{} has {} after time.end.", entry.place(), counted(late, "time"));
  std::erase_if(times, [&](double time) { return time == 0 || time > end * (1 - time_slack); });
  // The end is always an output. Keeping it here tells a list of only that from no list.
  times.push_back(end);
  return times;
}

}  // namespace

double rounded_time(double time) { return std::stod(fmt::format("{:.13g}", time)); }

TimeSettings read_time(const Section& section) {
  TimeSettings time =
      section.has("step") ? read_steps(section) : TimeSettings{.end = section["end"].positive()};
  time.scheme = static_cast<Scheme>(section["scheme"].choice({"bdf2", "backward-euler", "crank-nicolson"}));
  if (time.adaptive() && time.scheme != Scheme::bdf2)
    notice("{} has no effect without time.step: the steps that Weft chooses have a scheme of their own.",
           section["scheme"].place());
  time.tolerance = section.has("tolerance") ? section["tolerance"].within(1e-8, 0.5)
                   : time.adaptive()        ? 1e-3
                                            : 1e-2;
  if (section.has("outputs")) time.outputs = read_outputs(section["outputs"], time.end);

  read_initial(section["initial"], time);
  return time;
}

void read_initial(const Entry& initial, TimeSettings& time) {
  time.from_steady =
      initial.node().is_string() && initial.text() == "steady" && !initial.context().names.contains("steady");
  if (initial.node().is_string() && (initial.text() == "Steady" || initial.text() == "STEADY") &&
      !initial.context().names.contains(initial.text()))
    initial.refuse("must be written \"steady\"");
  time.initial_is_default = place_of(initial.node()).empty();
  time.initial =
      time.from_steady ? Setting{initial.place(), "steady", {0.0}} : read_coefficient(initial, "xyzt");
}

}  // namespace weft::casefile

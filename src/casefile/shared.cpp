#include "casefile/shared.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "casefile/coefficients.hpp"
#include "casefile/named.hpp"

namespace weft::casefile {
namespace {

constexpr GlobalIndex most_steps = 1'000'000'000;
constexpr double whole_to = 1e-9;

}  // namespace

Index step_count(double duration, double step) {
  const double ratio = duration / step;
  const bool whole = std::abs(ratio - std::round(ratio)) <= whole_to * ratio;
  return std::max(1, static_cast<Index>(whole ? std::round(ratio) : std::ceil(ratio)));
}

void refuse_sections(const Section& root, std::initializer_list<std::string_view> names,
                     std::string_view model) {
  for (const std::string_view name : names) {
    if (root.has(name)) throw InputError("{} has no place in {}. Remove it.", root[name].place(), model);
  }
}

std::vector<Patch> read_boundaries(const Section& root, std::string_view kind,
                                   const std::function<Settings(const Section&)>& read_condition) {
  std::vector<Patch> boundaries;
  if (!root.has("boundary")) return boundaries;
  for (const auto& [name, entry] : named_entries(root["boundary"], "boundary")) {
    const Section section(entry, kind);
    Patch& patch = boundaries.emplace_back(Patch{name, place_of(entry.node()), read_condition(section), {}});
    section.exclude("where", "faces");
    for (const std::string_view key : {"where", "faces"}) {
      if (section.has(key) && name == "*")
        throw InputError("{} cannot go with \"*\". Give the boundary a name.", section[key].place());
    }
    if (section.has("where")) patch.where = read_formula(section["where"], "xyz");
    if (!section.has("faces")) continue;
    for (const Entry& face : section["faces"].list()) patch.faces.push_back(group_name(face));
    if (patch.faces.empty()) section["faces"].refuse("must list at least one face");
  }
  return boundaries;
}

double read_tolerance(const Entry& entry) {
  if (entry.positive() >= 1) entry.refuse("must be less than 1");
  return entry.number();
}

Index read_count(const Entry& entry) { return static_cast<Index>(entry.integer(1, most_steps)); }

TimeSettings read_steps(const Section& time) {
  const double step = time["step"].positive();
  const double end = time["end"].positive();
  const double ratio = end / step;
  if (std::round(ratio) > most_steps) {
    throw InputError(
        "{} gives {:.10g} steps up to time.end, and the limit is {}. Lengthen it, or leave it out.",
        time["step"].place(), std::round(ratio), most_steps);
  }
  const Index steps = step_count(end, step);
  if (std::abs(ratio - steps) > whole_to * ratio)
    notice("{} is shortened to {:g}, so as to end at {:g} after {}.", time["step"].place(), end / steps, end,
           counted(steps, "step"));
  return {end, step, steps, Scheme::bdf2, {}};
}

void read_probes(const Entry& probes, OutputSettings& output) {
  output.probes_place = probes.place();
  for (const Entry& probe : probes.list()) {
    if (!probe.node().is_array()) probes.refuse("must be a list of points, such as [[0.5, 0.5, 0.5]]");
    output.probes.push_back(probe.numbers());
  }
}

void read_series(const Section& section, Index steps, OutputSettings& output) {
  output.fields = section["fields"].flag();
  output.every = section.has("every") ? read_count(section["every"])
                 : steps == 0         ? 0
                                      : std::max(1, (steps + 50) / 100);
  if (section.has("checkpoint")) output.checkpoint = read_count(section["checkpoint"]);
}

Physics physics_of(const Entry& section) {
  const std::vector<std::pair<std::string, Entry>> entries = named_entries(section, "");
  const auto type = std::ranges::find(entries, "type", &std::pair<std::string, Entry>::first);
  if (type == entries.end()) return Physics::scalar;
  using enum Physics;
  return std::array{scalar, scalar, elasticity, navier_stokes, euler, solidification}.at(type->second.choice(
      {"poisson", "convection-diffusion", "elasticity", "navier-stokes", "euler", "solidification"}));
}

}  // namespace weft::casefile

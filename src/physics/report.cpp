#include "physics/report.hpp"

#include <fmt/ranges.h>

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "mesh/mesh.hpp"

namespace weft::physics {

namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t most_lines = 12;

std::string number(const Json& value) { return fmt::format("{:.6g}", value.get<double>()); }

std::string vector_text(const Json& values) {
  return fmt::format("({:.6g})", fmt::join(values.get<std::vector<double>>(), ", "));
}

std::string range_text(const Json& range) {
  return fmt::format("min {}, max {}, mean {}", number(range["min"]), number(range["max"]),
                     number(range["mean"]));
}

std::string probe_text(const Json& probe) {
  if (probe.is_number()) return number(probe);
  if (probe.contains("velocity"))
    return fmt::format("{}, pressure {}", vector_text(probe["velocity"]), number(probe["pressure"]));
  return fmt::format("{}, von Mises {}", vector_text(probe["displacement"]),
                     number(probe["stress"]["von_mises"]));
}

/// A line for each entry under a key, if the summary has that.
void report_all(const Json& summary, const char* key, const char* title,
                const std::function<std::string(const std::string&, const Json&)>& text_of) {
  const Json all = summary.value(key, Json::object());
  for (const auto& [name, value] : all.items()) report("{:<10}{}", title, text_of(name, value));
}

/// With the probes.
void report_range(const std::string& title, const Json& summary, const casefile::Case& input, int dimension,
                  const std::string& unit = "") {
  report("\n{:<9} {}{}", title, range_text(summary["solution"]), unit.empty() ? "" : " " + unit);
  for (std::size_t i = 0; i < std::min(most_lines, input.output.probes.size()); ++i) {
    Point point{};
    std::ranges::copy(input.output.probes[i], point.begin());
    if (!summary["probes"][i].is_null())
      report("{:<10}{} at {}", "probe", probe_text(summary["probes"][i]), position_text(point, dimension));
  }
}

void report_solidification(const Json& summary) {
  report("{:<10}{} of the area", "solid", number(summary["solid_fraction"]));
  report("{:<10}min {}, max {}, mean {}", "solute", number(summary["concentration"]["min"]),
         number(summary["concentration"]["max"]), number(summary["mean_concentration"]));
  report("{:<10}at {} m, moving at {} m/s", "tip", number(summary["tip"]["distance"]),
         number(summary["tip"]["speed"]));
}

void report_elasticity(const Json& summary) {
  report("{:<10}{}", "von Mises", range_text(summary["von_mises"]));
  report_all(summary, "reactions", "reaction",
             [](const std::string& name, const Json& force) { return vector_text(force) + " at " + name; });
}

void report_flow(const casefile::Case& input, const Json& summary) {
  report("{:<10}{:.4g}", "Reynolds", summary["reynolds"].get<double>());
  for (const auto& [name, force] : summary["forces"].items()) {
    const auto patch = std::ranges::find(input.boundaries, name, &casefile::Patch::name);
    if (summary["flow_rate"][name] != 0) {
      report("{:<10}{} through {}, at pressure {}", "inflow", number(summary["flow_rate"][name]), name,
             number(summary["pressure"][name]));
    } else if (patch != input.boundaries.end()) {
      report("{:<10}{} on {}", "force", vector_text(force), name);
    }
  }
}

void report_named(const Json& summary) {
  report_all(summary, "reports", "report",
             [](const std::string& name, const Json& value) { return name + " = " + number(value); });
}

void report_estimates(const casefile::Case& input, const Json& summary) {
  report_all(summary, "estimates", "estimate", [](const std::string& name, const Json& estimate) {
    return fmt::format("{} is off by {:.1e} of itself", name, estimate["relative"].get<double>());
  });
  if (summary.contains("estimate") && !(input.adapt && input.adapt->goal))
    report("{:<10}u is off by {:.1e} of its energy norm", "estimate", summary["estimate"].get<double>());
  report_all(summary, "sensitivities", "slope", [](const std::string& name, const Json& slopes) {
    std::vector<std::string> parts;
    for (const auto& [parameter, slope] : slopes.items())
      parts.push_back(fmt::format("d({})/d({}) = {}", name, parameter, number(slope)));
    return listed(parts);
  });
}

void report_scalar(const casefile::Case& input, const Json& summary) {
  for (const casefile::Patch& boundary :
       std::span(input.boundaries).first(std::min(most_lines, input.boundaries.size()))) {
    if (!boundary.settings.empty())
      report("{:<10}{} through {}", "inflow", number(summary["inflow"][boundary.name]), boundary.name);
  }
  for (const casefile::Periodic& periodic : input.periodics)
    report("{:<10}{} through {}, and out through {}", "inflow", number(summary["inflow"][periodic.to]),
           periodic.to, periodic.from);
  report_all(summary, "contacts", "contact", [](const std::string& name, const Json& contact) {
    return fmt::format("{} through {}, jump {}, area {}", number(contact["flow"]), name,
                       number(contact["jump"]), number(contact["area"]));
  });
  report_all(summary, "absorbed", "absorbed",
             [](const std::string& name, const Json& gain) { return number(gain) + " by " + name; });
  report_all(summary, "through", "flow",
             [](const std::string& name, const Json& flow) { return number(flow) + " through " + name; });
  report_all(summary, "bulk", "bulk",
             [](const std::string& name, const Json& bulk) { return number(bulk) + " at " + name; });
  report_named(summary);
  report_estimates(input, summary);
  const Json& balance = summary["balance"];
  report("{:<10}stored {}, sources {}, diffusive {}, advected {}, imbalance {:.1e}", "balance",
         number(balance["stored"]), number(balance["sources"]), number(balance["diffusive"]),
         number(balance["advected"]), balance["imbalance"].get<double>());
  if (!summary.contains("error")) return;
  const Json& error = summary["error"];
  report("{:<10}l2 {}, h1 {}, max {}", "error", number(error["l2"]), number(error["h1"]),
         number(error["max"]));
}

}  // namespace

void report_devices(const nlohmann::ordered_json& summary) {
  std::vector<std::string> shares;
  for (const auto& device : summary["run"]["devices"])
    shares.push_back(
        fmt::format("{} {:.1f}%", device["name"].get<std::string>(), 100 * device["share"].get<double>()));
  if (shares.size() > 1) report("{:<23}{}", "shares", listed(shares));
  const auto energy = summary.value("energy", nlohmann::ordered_json::object());
  for (const auto& [key, joules] : energy.items())
    report("{:<10}{:>8.0f} J   {}", "energy", joules.get<double>(),
           key == "cpu_joules" ? "processors" : "devices");
}

void report_results(const casefile::Case& input, const Json& summary) {
  const int dimension = summary["mesh"]["dimension"];
  const auto report_field = [&](const casefile::Case& field, const Json& own) {
    const auto title = [&](const char* alone) { return field.name.empty() ? alone : field.name; };
    switch (field.physics) {
      case casefile::Physics::euler:
        report_range("pressure", own, input, dimension);
        for (const auto& [name, force] : own["forces"].items()) report("{:<10}{}", name, number(force));
        return;
      case casefile::Physics::solidification:
        report_range("phase", own, input, dimension);
        return report_solidification(own);
      case casefile::Physics::elasticity:
        report_range(title("moves"), own, input, dimension);
        return report_elasticity(own);
      case casefile::Physics::navier_stokes:
        report_range(title("speed"), own, input, dimension);
        return report_flow(field, own);
      default:
        report_range(title("u"), own, input, dimension, field.equation.unit);
        return report_scalar(field, own);
    }
  };
  if (input.physics != casefile::Physics::coupled) return report_field(input, summary);
  for (const casefile::Case& member : input.members)
    report_field(member, member.name.empty() ? summary : summary["fields"][member.name]);
  if (!input.reports.empty()) report("");
  report_named(summary);
}

void report_sound(const Comm& comm, const casefile::Case& input, double memory_mb) {
  report(
      "\nThe case {}. The run needs about {:.0f} MB of memory, {:.0f} MB a rank{}.",
      warnings().empty() ? "is sound" : "can run, with warnings", memory_mb, memory_mb / comm.size(),
      input.solver.method == solve::SolverMethod::direct ? ", and the direct solver's factors on top" : "");
}

}  // namespace weft::physics

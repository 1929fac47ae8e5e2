#include "physics/report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "mesh/mesh.hpp"

namespace weft::physics {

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

void report_results(const casefile::Case& input, const nlohmann::ordered_json& summary) {
  constexpr std::size_t most_lines = 12;
  const auto number = [](const nlohmann::ordered_json& value) {
    return fmt::format("{:.6g}", value.get<double>());
  };
  const auto& u = summary["solution"];
  report("\n{:<10}min {}, max {}, mean {}{}",
         std::array{"u", "pressure", "phase"}[static_cast<int>(input.physics)], number(u["min"]),
         number(u["max"]), number(u["mean"]), input.equation.unit.empty() ? "" : " " + input.equation.unit);
  for (std::size_t i = 0; i < std::min(most_lines, input.output.probes.size()); ++i) {
    Point point{};
    std::ranges::copy(input.output.probes[i], point.begin());
    report("{:<10}{} at {}", "probe", number(summary["probes"][i]),
           position_text(point, summary["mesh"]["dimension"]));
  }
  if (input.physics == casefile::Physics::solidification) {
    report("{:<10}{} of the area", "solid", number(summary["solid_fraction"]));
    report("{:<10}min {}, max {}, mean {}", "solute", number(summary["concentration"]["min"]),
           number(summary["concentration"]["max"]), number(summary["mean_concentration"]));
    report("{:<10}at {} m, moving at {} m/s", "tip", number(summary["tip"]["distance"]),
           number(summary["tip"]["speed"]));
    return;
  }
  if (input.physics == casefile::Physics::euler) {
    for (const auto& [name, force] : summary["forces"].items()) report("{:<10}{}", name, number(force));
    return;
  }
  for (const casefile::Patch& boundary :
       std::span(input.boundaries).first(std::min(most_lines, input.boundaries.size()))) {
    if (!boundary.settings.empty())
      report("{:<10}{} through {}", "inflow", number(summary["inflow"][boundary.name]), boundary.name);
  }
  const auto report_all = [&](const char* key, const char* title, auto&& text_of) {
    const auto all = summary.value(key, nlohmann::ordered_json::object());
    for (const auto& [name, value] : all.items()) report("{:<10}{}", title, text_of(name, value));
  };
  for (const casefile::Periodic& periodic : input.periodics)
    report("{:<10}{} through {}, and out through {}", "inflow", number(summary["inflow"][periodic.to]),
           periodic.to, periodic.from);
  report_all("contacts", "contact", [&](const std::string& name, const auto& contact) {
    return fmt::format("{} through {}, jump {}, area {}", number(contact["flow"]), name,
                       number(contact["jump"]), number(contact["area"]));
  });
  report_all("absorbed", "absorbed",
             [&](const std::string& name, const auto& gain) { return number(gain) + " by " + name; });
  report_all("through", "flow",
             [&](const std::string& name, const auto& flow) { return number(flow) + " through " + name; });
  report_all("bulk", "bulk",
             [&](const std::string& name, const auto& bulk) { return number(bulk) + " at " + name; });
  report_all("reports", "report",
             [&](const std::string& name, const auto& value) { return name + " = " + number(value); });
  const auto& balance = summary["balance"];
  report("{:<10}stored {}, sources {}, diffusive {}, advected {}, imbalance {:.1e}", "balance",
         number(balance["stored"]), number(balance["sources"]), number(balance["diffusive"]),
         number(balance["advected"]), balance["imbalance"].get<double>());
  if (summary.contains("error")) {
    const auto& error = summary["error"];
    report("{:<10}l2 {}, h1 {}, max {}", "error", number(error["l2"]), number(error["h1"]),
           number(error["max"]));
  }
}

void report_sound(const Comm& comm, const casefile::Case& input, double memory_mb) {
  report(
      "\nThe case {}. The run needs about {:.0f} MB of memory, {:.0f} MB a rank{}.",
      warnings().empty() ? "is sound" : "can run, with warnings", memory_mb, memory_mb / comm.size(),
      input.solver.method == solve::SolverMethod::direct ? ", and the direct solver's factors on top" : "");
}

}  // namespace weft::physics

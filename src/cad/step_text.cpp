#include "cad/step_text.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "io/text.hpp"

namespace weft::cad {
namespace {

struct KnownUnit {
  std::string_view mark, name;
  double metres;
};

/// By their prefixes, or by the names of those that a file defines through others.
constexpr auto known_units = std::to_array<KnownUnit>({{"si_unit(.milli.", "millimetres", 1e-3},
                                                       {"si_unit(.centi.", "centimetres", 1e-2},
                                                       {"si_unit(.deci.", "decimetres", 1e-1},
                                                       {"si_unit(.micro.", "micrometres", 1e-6},
                                                       {"si_unit(.nano.", "nanometres", 1e-9},
                                                       {"si_unit(.kilo.", "kilometres", 1e3},
                                                       {"si_unit($", "metres", 1},
                                                       {"unit('millimet", "millimetres", 1e-3},
                                                       {"unit('mm'", "millimetres", 1e-3},
                                                       {"unit('centimet", "centimetres", 1e-2},
                                                       {"unit('cm'", "centimetres", 1e-2},
                                                       {"unit('micro", "micrometres", 1e-6},
                                                       {"unit('met", "metres", 1},
                                                       {"unit('in", "inches", 0.0254},
                                                       {"unit('mil'", "thousandths of an inch", 2.54e-5},
                                                       {"unit('foot", "feet", 0.3048},
                                                       {"unit('feet", "feet", 0.3048}});

}  // namespace

// A file may define units that it does not use, so the one that counts is listed by a context.
std::optional<LengthUnit> step_length_unit(std::string_view text) {
  constexpr std::string_view context = "global_unit_assigned_context((";
  std::map<std::string, std::string> lengths;
  std::string assigned;
  for (std::size_t at = text.find("_UNIT"); at != std::string_view::npos; at = text.find("_UNIT", at)) {
    const std::size_t begin = text.rfind(';', at) + 1;
    at = std::min(text.find(';', at), text.size());
    std::string entity = io::lower_case(std::string(text.substr(begin, at - begin)));
    std::erase_if(entity, io::is_space);
    const std::size_t equals = entity.find('=');
    if (const std::size_t list = entity.find(context); list != std::string::npos && assigned.empty()) {
      assigned = entity.substr(list, entity.find(')', list) - list) + ',';
    } else if (const std::size_t number = entity.rfind('#', equals);
               number != std::string::npos && entity.find("length_unit(") != std::string::npos) {
      lengths[entity.substr(number, equals - number) + ','] = entity;
    }
  }
  for (const auto& [number, entity] : lengths) {
    if (assigned.find(number) == std::string::npos) continue;
    for (const KnownUnit& unit : known_units) {
      if (entity.find(unit.mark) != std::string::npos) return LengthUnit{std::string(unit.name), unit.metres};
    }
  }
  return {};
}

std::vector<std::string> step_products(std::string_view text) {
  constexpr std::string_view keyword = "PRODUCT";
  std::vector<std::string> names;
  for (std::size_t at = text.find(keyword); at != std::string_view::npos; at = text.find(keyword, at + 1)) {
    std::string_view rest = io::trimmed(text.substr(at + keyword.size(), 1000));
    for (int left = rest.starts_with('(') ? 2 : 0; left > 0; --left) {
      const std::size_t first = rest.find('\'') + 1, last = rest.find('\'', first);
      if (last == std::string_view::npos) break;
      std::erase_if(names.emplace_back(rest.substr(first, last - first)),
                    [](char letter) { return letter == '\r' || letter == '\n'; });
      rest.remove_prefix(last + 1);
    }
  }
  return names;
}

}  // namespace weft::cad

#include "casefile/reports.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "casefile/named.hpp"

namespace weft::casefile {
namespace {

constexpr GlobalIndex most_line_points = 100'000;

/// Whether `history.csv` may have a column of this name besides the reports.
bool is_history_column(std::string_view name) {
  constexpr auto starts = std::to_array<std::string_view>(
      {"inflow(", "advected(", "bulk(", "absorbed(", "through(", "flow(", "jump(", "mean(u in "});
  return name == "t" || name == "mean(u)" ||
         std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

Report read_report(const Patch& patch, const Section& section) {
  constexpr std::array kinds{"mean", "integral", "min", "max"};
  const auto is_given = [&](const char* key) { return section.has(key); };
  if (std::ranges::count_if(kinds, is_given) != 1)
    throw InputError("{} needs one of mean, integral, min and max.", section.place());
  if (is_history_column(patch.name))
    throw InputError("{} has the name of another column of history.csv. Give it another.", section.place());
  const auto* const kind = std::ranges::find_if(kinds, is_given);
  const Entry given = section[*kind];
  Context context = given.context();
  context.names.insert({{"dx(u)", expression::Variable::flow_x},
                        {"dy(u)", expression::Variable::flow_y},
                        {"dz(u)", expression::Variable::flow_z}});
  const expression::Expression formula = Entry(given.node(), given.place(), context).formula();
  given.context().used_names = std::move(context.used_names);
  return {patch.name,
          patch.place,
          static_cast<Report::Kind>(kind - kinds.begin()),
          {given.place(), "", {formula}, 0},
          section.has("over") ? std::optional(group_name(section["over"])) : std::nullopt};
}

Line read_line(const Patch& patch, const Section& section) {
  const auto is_awkward = [](unsigned char letter) {
    return letter < ' ' || letter == '/' || letter == '\\';
  };
  if (patch.name.size() > 200 || std::ranges::any_of(patch.name, is_awkward))
    throw InputError("{} names a file, so it needs at most 200 bytes, and no slash or control character.",
                     section.place());
  return {patch.name, patch.place, section["from"].numbers(), section["to"].numbers(),
          static_cast<Index>(section["points"].integer(2, most_line_points))};
}

}  // namespace

void read_reports(const Section& root, Case& result) {
  for_each_named(root, "report", [&](const Patch& patch, const Section& section) {
    result.reports.push_back(read_report(patch, section));
  });
  for_each_named(root, "line", [&](const Patch& patch, const Section& section) {
    result.lines.push_back(read_line(patch, section));
  });
}

}  // namespace weft::casefile

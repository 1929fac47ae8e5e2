#include "io/history.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "base/text.hpp"

namespace weft::io {

History History::of_probes(const std::vector<std::vector<double>>& points,
                           const std::vector<std::string>& quantities) {
  std::vector<std::string> titles;
  for (const std::string& quantity : quantities) {
    for (const std::vector<double>& point : points)
      titles.push_back(fmt::format("{}({})", quantity, fmt::join(point, ", ")));
  }
  History history = of_columns(titles);
  history.keys_name_ = "probe_points";
  history.rows_name_ = "probe_rows";
  if (!quantities.empty()) return history;
  history.csv_.pop_back();
  for (const std::vector<double>& point : points) {
    history.csv_ += fmt::format(",\"u({})\"", fmt::join(point, ", "));
    for (std::size_t d = 0; d < 3; ++d) history.keys_.push_back(d < point.size() ? point[d] : 0);
  }
  history.csv_ += '\n';
  return history;
}

// A column's key is its title's length, and the halves of its FNV-1a hash.
History History::of_columns(const std::vector<std::string>& titles) {
  History history("history_columns", "history_rows");
  for (const std::string& title : titles) {
    history.csv_ += "," + csv_text(title);
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const unsigned char byte : title) hash = (hash ^ byte) * 0x100000001b3;
    for (const std::uint64_t part : {std::uint64_t{title.size()}, hash >> 32, hash & 0xffffffff})
      history.keys_.push_back(static_cast<double>(part));
  }
  history.csv_ += '\n';
  return history;
}

void History::add(double time, std::span<const double> values) {
  if (values.empty()) return;
  rows_.push_back(time);
  rows_.insert(rows_.end(), values.begin(), values.end());
  csv_ += fmt::format("{},{}\n", time, fmt::join(values, ","));
}

void History::save(Lists& lists) const {
  lists[keys_name_] = keys_;
  lists[rows_name_] = rows_;
}

int History::load(const Lists& lists) {
  if (!lists.contains(keys_name_) || !lists.contains(rows_name_)) return 0;
  const std::span<const double> keys = lists.at(keys_name_);
  const std::span<const double> rows = lists.at(rows_name_);
  const std::size_t width = 1 + keys.size() / 3;
  std::vector<std::size_t> columns(keys_.size() / 3, 0);  // 0 for none
  for (std::size_t own = 0; own < columns.size(); ++own) {
    for (std::size_t column = 1; column < width; ++column) {
      if (std::ranges::equal(std::span(keys_).subspan(3 * own, 3), keys.subspan(3 * (column - 1), 3)))
        columns[own] = column;
    }
  }
  std::vector<double> values(columns.size());
  for (std::size_t row = 0; row + width <= rows.size(); row += width) {
    std::ranges::transform(columns, values.begin(), [&](std::size_t column) {
      return column > 0 ? rows[row + column] : std::numeric_limits<double>::quiet_NaN();
    });
    add(rows[row], values);
  }
  return static_cast<int>(width - 1 -
                          std::min<std::size_t>(width - 1, columns.size() - std::ranges::count(columns, 0)));
}

}  // namespace weft::io

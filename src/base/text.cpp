#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace weft::inline base {
namespace {

/// The letters to add, drop or change to get from one word to the other, case aside.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  const auto lower = [](char letter) { return std::tolower(static_cast<unsigned char>(letter)); };
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t changed = diagonal + (lower(letter) == lower(to[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({changed, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view word, const std::vector<std::string>& choices) {
  const auto distance = [&](const std::string& choice) {
    const bool swapped = std::ranges::is_permutation(word, choice);
    return std::min(edit_distance(word, choice), swapped ? std::size_t{1} : std::string::npos);
  };
  const auto nearest = std::ranges::min_element(choices, {}, distance);
  if (nearest == choices.end() || 2 * distance(*nearest) > std::max(word.size(), nearest->size())) return "";
  return fmt::format(" Did you mean \"{}\"?", *nearest);
}

std::string listed(const std::vector<std::string>& items) {
  constexpr Index most = 40;
  const std::string shown =
      fmt::to_string(fmt::join(items.begin(), items.begin() + std::min(most, count_of(items)), ", "));
  return items.size() <= most ? shown : fmt::format("{} and {} more", shown, items.size() - most);
}

std::string counted(GlobalIndex count, std::string_view singular, std::string_view plural) {
  const std::string number = fmt::to_string(fmt::group_digits(count));
  if (count == 1) return fmt::format("1 {}", singular);
  return plural.empty() ? fmt::format("{} {}s", number, singular) : fmt::format("{} {}", number, plural);
}

std::string position_text(const Point& point, int dimension) {
  return fmt::format("({:.8g})", fmt::join(point.begin(), point.begin() + dimension, ", "));
}

std::string csv_text(std::string_view text) {
  if (text.find_first_of("=+-@\t\r") == 0) return csv_text("'" + std::string(text));
  if (text.find_first_of(",;\"\r\n") == std::string_view::npos) return std::string(text);
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace weft::inline base

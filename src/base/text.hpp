#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/array.hpp"

namespace weft::inline base {

/// ` Did you mean "x"?` for the choice nearest to a misspelt word, or nothing if none is near.
std::string suggestion(std::string_view word, const std::vector<std::string>& choices);

/// The items with commas between them; of a very long list, the first few dozen.
std::string listed(const std::vector<std::string>& items);

/// "1 rank", "2,048 ranks". The plural adds an s unless it is given.
std::string counted(GlobalIndex count, std::string_view singular, std::string_view plural = {});

/// "(0.5, 2)"
std::string position_text(const Point& point, int dimension);

/// A field of a CSV file, in quotes if it needs them. An apostrophe comes before one that a spreadsheet would
/// take for a formula.
std::string csv_text(std::string_view text);

}  // namespace weft::inline base

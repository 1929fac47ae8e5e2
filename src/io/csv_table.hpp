#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace weft::io {

struct CsvColumn {
  std::vector<double> arguments;  ///< from the first column, rising
  std::vector<double> values;
};

/// Reads a named column of a CSV file as spreadsheets save it, in any locale. Refuses what has two readings.
CsvColumn read_csv_column(const std::filesystem::path& file, std::string_view column);

}  // namespace weft::io

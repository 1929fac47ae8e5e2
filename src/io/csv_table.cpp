#include "io/csv_table.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>
#include <string>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "io/text.hpp"

namespace weft::io {
namespace {

constexpr std::uintmax_t largest_csv = std::uintmax_t{64} << 20;
/// A header is looked for in so many rows.
constexpr std::size_t most_title_rows = 200;

struct CsvRow {
  std::size_t line;
  std::vector<std::string> cells;  ///< trimmed, and without the empty ones at the end

  std::string_view operator[](std::size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
};

/// Spreadsheets write a no-break space and a true minus sign.
std::string plain_cell(std::string cell) {
  for (const auto& [fancy, plain] : {std::pair{"\u00a0", " "}, {"\u202f", " "}, {"\u2212", "-"}}) {
    for (std::size_t at = 0; (at = cell.find(fancy, at)) != std::string::npos;)
      cell.replace(at, std::string_view(fancy).size(), plain);
  }
  return std::string(trimmed(cell));
}

/// Those that are not empty, as RFC 4180 quotes them.
std::vector<CsvRow> csv_rows(std::string_view text, char separator, std::size_t most) {
  std::vector<CsvRow> rows;
  CsvRow row{1, {}};
  std::string cell;
  bool quoted = false;
  for (std::size_t at = 0, line = 1; at <= text.size() && rows.size() < most; ++at) {
    const char letter = at < text.size() ? text[at] : '\n';
    const char next = at + 1 < text.size() ? text[at + 1] : '\0';
    const bool ends_line = letter == '\n' || (letter == '\r' && next != '\n');
    line += ends_line ? 1 : 0;
    if (letter == '"' && quoted && next == '"') {
      cell += text[at++];
    } else if (letter == '"' && (quoted || trimmed(cell).empty())) {
      quoted = !quoted;
    } else if ((quoted && at < text.size()) || (letter != separator && !ends_line)) {
      cell += letter;
    } else {
      row.cells.push_back(plain_cell(std::exchange(cell, {})));
      if (!ends_line) continue;
      while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
      if (!row.cells.empty()) rows.push_back(std::move(row));
      row = {line, {}};
    }
  }
  return rows;
}

std::optional<double> csv_number(std::string_view cell) {
  std::string text(cell.substr(cell.starts_with('+') ? 1 : 0));
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() && std::isfinite(value)
             ? std::optional(value)
             : std::nullopt;
}

bool starts_as_number(std::string_view cell) {
  return cell.find_first_of("0123456789") < 3 && cell.find_first_of("+-.,0123456789") == 0;
}

/// As in 1,500 and 12.345.
bool may_group_thousands(std::string_view cell) {
  cell.remove_prefix(cell.find_first_of("+-") == 0 ? 1 : 0);
  const std::size_t mark = cell.find_first_of(".,");
  return mark >= 1 && mark <= 3 && cell.size() == mark + 4 && cell[0] != '0' &&
         cell.find_first_of("eE") == std::string_view::npos;
}

/// The columns with a name: as it is written, or else in any case, or else before a unit in brackets.
std::vector<std::size_t> columns_called(const CsvRow& row, std::string_view name) {
  const std::string wanted = lower_case(trimmed(name));
  std::array<std::vector<std::size_t>, 3> found;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    const std::string title = lower_case(row[column]);
    if (row[column] == name) found[0].push_back(column);
    if (title == wanted) found[1].push_back(column);
    if (trimmed(std::string_view(title).substr(0, title.find_first_of("(["))) == wanted)
      found[2].push_back(column);
  }
  return !found[0].empty() ? found[0] : !found[1].empty() ? found[1] : found[2];
}

/// The titles that loggers and spreadsheets give to the numbers of their rows.
bool is_row_count(std::string_view title) {
  constexpr auto titles = std::to_array<std::string_view>(
      {"#", "i", "n", "no", "no.", "nr", "nr.", "id", "index", "row", "sample", "scan", "step", "record"});
  return std::ranges::count(titles, lower_case(title)) > 0;
}

/// As in "Time (ms)" and "Power [kW]".
bool has_scaled_unit(std::string_view title) {
  constexpr auto units =
      std::to_array<std::string_view>({"ms", "us", "\u00b5s", "min", "h", "d", "mW", "kW", "MW", "mm", "cm"});
  const std::size_t open = title.find_first_of("([");
  return open != std::string_view::npos &&
         std::ranges::count(units, title.substr(open + 1, title.find_first_of("/)]", open) - open - 1)) > 0;
}

class CsvReader {
 public:
  CsvReader(std::string file, std::string_view text, std::string_view name)
      : file_(std::move(file)), name_(name) {
    for (const char separator : {';', '\t', ','}) {
      if (!find_header(csv_rows(text, separator, most_title_rows))) continue;
      separator_ = separator;
      rows_ = csv_rows(text, separator, text.size());
      return;
    }
    throw InputError(
        "{}: there is no column \"{}\" after the first, which is the argument. {}", file_, name,
        titles_.empty()
            ? "It needs a row of names above its numbers, with commas, semicolons or tabs between them."
            : fmt::format("It has: {}.{}", listed(titles_), suggestion(name, titles_)));
  }

  CsvColumn read() {
    const CsvRow& header = rows_[header_];
    const std::vector<std::size_t> columns = columns_called(header, name_);
    if (columns.size() > 1)
      fail(header, fmt::format("{} columns are called \"{}\". Rename all but one", columns.size(), name_));
    const std::size_t first = first_column(header);

    for (const char* time : {"t", "time"}) {
      const std::vector<std::size_t> named = columns_called(header, time);
      if (is_row_count(header[first]) && !named.empty() && named[0] != columns[0])
        fail(header, fmt::format("the first column, \"{}\", would be the argument, and not \"{}\". Remove it",
                                 excerpt(header[first]), excerpt(header[named[0]])));
    }

    for (const std::string_view title : {header[first], header[columns[0]]}) {
      if (has_scaled_unit(title))
        notice("{}: the numbers under \"{}\" are taken as they are, with no change of unit.", file_,
               excerpt(title));
    }

    CsvColumn table;
    for (const CsvRow& row : std::span(rows_).subspan(header_ + 1)) {
      const std::array cells{row[first], row[columns[0]]};
      const bool has_units =
          table.values.empty() && &row == &header + 1 && std::ranges::none_of(row.cells, starts_as_number);
      if (has_units || (cells[0].empty() && cells[1].empty())) continue;
      if (first_column(row) < first)
        fail(header,
             "the first column has no name, so it is not clear which is the argument. Name it, or remove it");
      if (separator_ == ',' && row.cells.size() > header.cells.size())
        fail(row,
             "this row has more cells than the header. If its commas are decimal ones, put semicolons "
             "between the cells");
      table.arguments.push_back(number(row, cells[0]));
      table.values.push_back(number(row, cells[1]));
      const std::span all(table.arguments);
      if (all.size() > 1 && (all.back() - all.end()[-2]) * (all[1] > all[0] ? 1 : -1) <= 0)
        fail(row, fmt::format("the first column must keep rising or falling, but {:g} follows {:g}. For a "
                              "step, move one of its two rows a little",
                              all.back(), all.end()[-2]));
    }
    if (table.values.empty()) fail(header, "no numbers follow this header. Export the file again");
    check_marks();
    if (table.arguments.front() > table.arguments.back()) {
      std::ranges::reverse(table.arguments);
      std::ranges::reverse(table.values);
    }
    return table;
  }

 private:
  /// A cell with a point, or with a comma.
  struct Mark {
    const CsvRow* row = nullptr;
    std::string_view cell;
    bool is_decimal = false;  ///< surely, in some cell
  };

  [[noreturn]] void fail(const CsvRow& row, std::string_view cause) const {
    throw InputError("{}:{}: {}.", file_, row.line, cause);
  }

  static std::size_t first_column(const CsvRow& row) {
    return std::ranges::find_if(row.cells, [](const std::string& cell) { return !cell.empty(); }) -
           row.cells.begin();
  }

  /// A title may have the name too, so the last row that does counts.
  bool find_header(const std::vector<CsvRow>& rows) {
    bool found = false;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::vector<std::size_t> columns = columns_called(rows[i], name_);
      if (!columns.empty() && columns.back() > first_column(rows[i])) {
        header_ = i;
        found = true;
      }
      const bool is_data = rows[i].cells.size() > 1 && csv_number(rows[i][first_column(rows[i])]);
      if (is_data && found) break;
      if (!is_data || i == 0 || !titles_.empty() || rows[i - 1].cells.size() < 2 ||
          csv_number(rows[i - 1].cells.back()))
        continue;
      std::ranges::transform(rows[i - 1].cells, std::back_inserter(titles_), excerpt);
    }
    return found;
  }

  double number(const CsvRow& row, std::string_view cell) {
    if (cell.empty()) fail(row, "a cell of the table is empty. Fill it in, or remove the row");
    const std::optional<double> value = csv_number(cell);
    if (!value) {
      fail(row,
           fmt::format(
               "\"{}\" is not a number. Save plain numbers, without units, dates or marks between thousands",
               excerpt(cell)));
    }
    if (const std::size_t at = cell.find_first_of(".,"); at != std::string_view::npos) {
      Mark& mark = cell[at] == '.' ? point_ : comma_;
      if (mark.row == nullptr) mark = {&row, cell};
      mark.is_decimal |= !may_group_thousands(cell);
    }
    return *value;
  }

  // Where semicolons part the cells, a comma is decimal. Where commas or tabs do, a point is.
  void check_marks() const {
    if (point_.row != nullptr && comma_.row != nullptr) {
      fail(*std::max(point_.row, comma_.row),
           fmt::format("\"{}\" has a point and \"{}\" a comma, so one may mark thousands. Use one of them, "
                       "for decimals only",
                       point_.cell, comma_.cell));
    }
    const Mark& doubtful = separator_ == ';' ? point_ : comma_;
    if (doubtful.row != nullptr && !doubtful.is_decimal) {
      fail(*doubtful.row, fmt::format("in \"{}\" it is not clear whether the {} marks decimals or thousands. "
                                      "Save the numbers without "
                                      "marks between thousands, or with another count of decimals",
                                      doubtful.cell, separator_ == ';' ? "point" : "comma"));
    }
  }

  std::string file_;
  std::string_view name_;
  char separator_ = ',';
  std::vector<CsvRow> rows_;
  std::size_t header_ = 0;
  std::vector<std::string> titles_;  ///< of what may be the header, for a message
  Mark point_, comma_;
};

}  // namespace

CsvColumn read_csv_column(const std::filesystem::path& file, std::string_view column) {
  if (std::error_code error; std::filesystem::file_size(file, error) > largest_csv && !error)
    throw InputError("{}: a table can have at most 64 MB. Keep fewer rows or columns.", file.string());
  const Array<char> bytes = read_file(file);
  std::string_view text(bytes.data(), bytes.size());
  if (text.starts_with("PK\3\4"))
    throw InputError("{}: this is a workbook. Save its sheet as CSV.", file.string());
  require_plain_text(file.string(), text);
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  return CsvReader(file.string(), text, column).read();
}

}  // namespace weft::io

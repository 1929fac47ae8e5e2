#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

namespace weft::io {

/// Some values at every time step, as a CSV file and in a checkpoint.
class History {
 public:
  using Lists = std::map<std::string, std::vector<double>>;

  /// That of `probes.csv`: all points for each of some named quantities in turn, or for u alone.
  static History of_probes(const std::vector<std::vector<double>>& points,
                           const std::vector<std::string>& quantities = {});
  /// That of `history.csv`.
  static History of_columns(const std::vector<std::string>& titles);

  void add(double time, std::span<const double> values);
  bool empty() const { return rows_.empty(); }
  const std::string& csv() const { return csv_; }

  void save(Lists& lists) const;
  /// Adds the rows that were saved. A column that was not there then gets NaN. Returns how many of the saved
  /// columns are no longer wanted.
  int load(const Lists& lists);

 private:
  History(std::string keys_name, std::string rows_name)
      : keys_name_(std::move(keys_name)), rows_name_(std::move(rows_name)) {}

  std::string keys_name_, rows_name_;  ///< of a checkpoint's lists
  std::vector<double> keys_;           ///< [column][3], by which a restart knows a column
  std::vector<double> rows_;           ///< [step][the time, then each column]
  std::string csv_ = "t";
};

}  // namespace weft::io

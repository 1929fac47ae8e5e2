#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/array.hpp"

namespace weft::io {

/// A netCDF file of any version, open for reading on this rank alone.
class NetcdfFile {
 public:
  explicit NetcdfFile(const std::filesystem::path& path);
  ~NetcdfFile();
  NetcdfFile(const NetcdfFile&) = delete;
  NetcdfFile& operator=(const NetcdfFile&) = delete;

  /// 0 if there is no such dimension.
  std::size_t dimension(const std::string& name) const;
  /// All of a variable, or nothing if there is none. `T` is double, long long or char.
  template <class T>
  Array<T> values(const std::string& variable) const;
  /// Likewise, the rows of a table of characters.
  std::vector<std::string> texts(const std::string& variable) const;
  std::string attribute(const std::string& variable, const std::string& name) const;

 private:
  void check(int status) const;
  std::vector<std::size_t> extents(int variable) const;

  std::string name_;
  std::uintmax_t bytes_ = 0;
  int id_ = -1;
};

}  // namespace weft::io

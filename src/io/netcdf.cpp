#include "io/netcdf.hpp"

#include <netcdf.h>

#include "base/error.hpp"
#include "io/text.hpp"

namespace weft::io {

// A path that is not absolute might be taken for the address of a server.
NetcdfFile::NetcdfFile(const std::filesystem::path& path) : name_(path.string()) {
  std::error_code error;
  bytes_ = file_size(path, error);
  if (error) throw InputError("{}: cannot be read: {}.", name_, error.message());
  check(nc_open(canonical(path).c_str(), NC_NOWRITE, &id_));
}

NetcdfFile::~NetcdfFile() { nc_close(id_); }

void NetcdfFile::check(int status) const {
  if (status != NC_NOERR)
    throw InputError("{}: is damaged, or is not a netCDF file ({}). Copy or export it again.", name_,
                     nc_strerror(status));
}

std::size_t NetcdfFile::dimension(const std::string& name) const {
  int dimension = 0;
  std::size_t size = 0;
  if (nc_inq_dimid(id_, name.c_str(), &dimension) == NC_NOERR) check(nc_inq_dimlen(id_, dimension, &size));
  return size;
}

std::vector<std::size_t> NetcdfFile::extents(int variable) const {
  int count = 0;
  check(nc_inq_varndims(id_, variable, &count));
  std::vector<int> dimensions(count);
  check(nc_inq_vardimid(id_, variable, dimensions.data()));
  std::vector<std::size_t> sizes(count);
  for (int axis = 0; axis < count; ++axis) check(nc_inq_dimlen(id_, dimensions[axis], &sizes[axis]));
  return sizes;
}

template <class T>
Array<T> NetcdfFile::values(const std::string& variable) const {
  int id = 0, format = 0;
  if (nc_inq_varid(id_, variable.c_str(), &id) != NC_NOERR) return {};
  check(nc_inq_format(id_, &format));
  double count = 1;
  for (const std::size_t extent : extents(id)) count *= static_cast<double>(extent);
  const bool may_be_compressed = format == NC_FORMAT_NETCDF4 || format == NC_FORMAT_NETCDF4_CLASSIC;
  if (count > static_cast<double>(bytes_) * (may_be_compressed ? 300 : 1))
    throw InputError("{}: {} claims more numbers than the file can hold. Copy or export it again.", name_,
                     variable);
  Array<T> all(static_cast<std::size_t>(count));
  if (all.empty()) return all;
  if constexpr (std::is_same_v<T, double>) check(nc_get_var_double(id_, id, all.data()));
  if constexpr (std::is_same_v<T, long long>) check(nc_get_var_longlong(id_, id, all.data()));
  if constexpr (std::is_same_v<T, char>) check(nc_get_var_text(id_, id, all.data()));
  return all;
}

template Array<double> NetcdfFile::values(const std::string&) const;
template Array<long long> NetcdfFile::values(const std::string&) const;

std::vector<std::string> NetcdfFile::texts(const std::string& variable) const {
  const Array<char> letters = values<char>(variable);
  int id = 0;
  if (letters.empty() || nc_inq_varid(id_, variable.c_str(), &id) != NC_NOERR || extents(id).empty())
    return {};
  std::vector<std::string> rows;
  for (std::size_t at = 0, width = extents(id).back(); at < letters.size(); at += width) {
    const std::string_view row(&letters[at], width);
    rows.emplace_back(trimmed(row.substr(0, row.find('\0'))));
  }
  return rows;
}

std::string NetcdfFile::attribute(const std::string& variable, const std::string& name) const {
  int id = 0;
  std::size_t size = 0;
  check(nc_inq_varid(id_, variable.c_str(), &id));
  check(nc_inq_attlen(id_, id, name.c_str(), &size));
  std::string text(size, '\0');
  check(nc_get_att_text(id_, id, name.c_str(), text.data()));
  return text;
}

}  // namespace weft::io

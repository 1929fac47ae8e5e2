#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <future>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/array.hpp"
#include "base/comm.hpp"
#include "base/file.hpp"

namespace weft::io {

/// The size of a dataset, seen as a table whose rows run along its first dimension.
struct DatasetShape {
  GlobalIndex rows = 0;
  GlobalIndex width = 1;
  bool integer = false;
};

/// An HDF5 file, open either for reading or for writing. `T` is double, Index, GlobalIndex or std::uint8_t.
class Hdf5File {
 public:
  /// Opens a file for reading. Each rank does so on its own: neither this nor any reading is collective.
  static Hdf5File open(const Comm& comm, const std::filesystem::path& path);
  /// Creates or replaces a file, which is whole once `close` has returned. Collective.
  static Hdf5File create(const Comm& comm, const std::filesystem::path& path);

  Hdf5File(Hdf5File&& other) noexcept;
  Hdf5File& operator=(Hdf5File&&) = delete;
  ~Hdf5File();

  const std::filesystem::path& path() const { return path_; }
  bool has(const std::string& dataset) const;
  /// What a group holds; nothing if there is no such group.
  std::vector<std::string> names_in(const std::string& group) const;

  /// An attribute that is one integer, if there is such.
  std::optional<GlobalIndex> attribute(const std::string& object, const std::string& name) const;
  /// A small dataset of any type, as it is stored. Empty if there is none.
  std::string bytes(const std::string& dataset) const;

  /// Refuses a dataset that is missing, does not hold numbers, or claims more of them than it stores.
  DatasetShape shape(const std::string& dataset) const;

  /// Some rows of a dataset, as [row][width].
  template <class T>
  Array<T> read(const std::string& dataset, Share rows) const;

  /// Makes a dataset of all ranks' `rows`, which are [row][width], in rank order. A width of 1 gives it one
  /// dimension. Collective; a failure closes the file and throws a `RunError` on all ranks.
  template <class T>
  void write(const std::string& dataset, std::span<const T> rows, std::size_t width);

  /// The same while the caller goes on, if this rank is alone and has threads that would otherwise wait.
  /// `close` waits for it.
  template <class T>
  void write_behind(const std::string& dataset, Array<T> rows, std::size_t width);

  /// Makes such a dataset for `count` rows from this rank, but only returns where in the file
  /// they go, to be written there once it is closed. Collective.
  template <class T>
  GlobalIndex set_up(const std::string& dataset, GlobalIndex count, std::size_t width);

  /// Finishes a created file. Collective; a failure throws a `RunError` on all ranks.
  void close();

 private:
  Hdf5File(const Comm& comm, std::filesystem::path path);

  /// Calls `fill(dataset, space, this rank's rows)`, which returns an `errno`.
  template <class T, class Fill>
  void make_dataset(const std::string& dataset, GlobalIndex count, std::size_t width, Fill&& fill);
  void reserve(GlobalIndex bytes);
  void check(int error);

  Comm comm_;
  std::filesystem::path path_;
  std::int64_t id_ = -1;
  bool shared_ = false;       ///< opened through MPI-IO, so that closing is collective
  Descriptor folder_;         ///< by which MPI-IO knows a shared file
  GlobalIndex reserved_ = 0;  ///< bytes of disk set aside for the file
  std::future<void> behind_;
};

}  // namespace weft::io

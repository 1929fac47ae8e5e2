#include "io/hdf5.hpp"

#include <fcntl.h>
#include <hdf5.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/cores.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/threads.hpp"

namespace weft::io {
namespace {

static_assert(std::is_same_v<hid_t, std::int64_t>);

/// Room for the headers that come with a file, and with each dataset and its group.
constexpr GlobalIndex file_header_bytes = 16 << 10;
constexpr GlobalIndex dataset_header_bytes = 2 << 10;
/// HDF5 1.10 counts the bytes of a write through MPI-IO in an int.
constexpr std::size_t slab_bytes = 1 << 30;
/// Deflate, the filter that mesh writers use, shrinks data by a factor of 1032 at most.
constexpr double best_compression = 1100;

/// Owns any HDF5 identifier. That of a failed call is negative, and fails each call that it is passed to.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

template <class T>
hid_t native_type() {
  if constexpr (std::is_same_v<T, double>) return H5T_NATIVE_DOUBLE;
  if constexpr (std::is_same_v<T, Index>) return H5T_NATIVE_INT32;
  if constexpr (std::is_same_v<T, GlobalIndex>) return H5T_NATIVE_INT64;
  return H5T_NATIVE_UINT8;
}

hid_t file_access() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_file_locking(access, false, true);  // Many cluster file systems have no locks.
  return access;
}

/// Selects rows of `space`, and returns a space of the same shape for their place in memory.
hid_t select_rows(hid_t space, Share rows) {
  std::array<hsize_t, H5S_MAX_RANK> start{static_cast<hsize_t>(rows.first)};
  std::array<hsize_t, H5S_MAX_RANK> count{};
  const int dimensions = H5Sget_simple_extent_dims(space, count.data(), nullptr);
  count[0] = rows.count;
  H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
  return H5Screate_simple(dimensions, count.data(), nullptr);
}

/// The system's reason for the failure of a library call that was made with `errno` cleared; 0 for success.
int error_unless(bool succeeded) {
  if (succeeded) return 0;
  return errno != 0 ? errno : EIO;
}

/// Sets disk aside for a file without changing its size or, where the file system cannot, sees that so much
/// is free. Returns an `errno`.
int set_aside(const std::filesystem::path& path, GlobalIndex first, GlobalIndex bytes) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && std::cmp_greater(first + bytes, limit.rlim_cur)) return EFBIG;

  const Descriptor file(path, O_WRONLY | O_CREAT);
  if (!file) return errno;
  const int error = fallocate(file.number(), FALLOC_FL_KEEP_SIZE, first, bytes) == 0 ? 0 : errno;
  if (error != EOPNOTSUPP && error != ENOSYS && error != EINVAL) return error;

  std::error_code unknown;
  const std::filesystem::space_info disk = std::filesystem::space(path, unknown);
  return !unknown && disk.capacity > 0 && std::cmp_less(disk.available, bytes) ? ENOSPC : 0;
}

}  // namespace

Hdf5File::Hdf5File(const Comm& comm, std::filesystem::path path) : comm_(comm), path_(std::move(path)) {}

Hdf5File::Hdf5File(Hdf5File&& other) noexcept
    : comm_(other.comm_),
      path_(std::move(other.path_)),
      id_(std::exchange(other.id_, -1)),
      shared_(other.shared_),
      folder_(std::move(other.folder_)),
      reserved_(other.reserved_),
      behind_(std::move(other.behind_)) {}

// A rank may be here alone, on its way out with an error. So a shared file is left for MPI_Finalize, where
// HDF5 closes it on all ranks.
Hdf5File::~Hdf5File() {
  if (id_ >= 0 && !shared_) H5Fclose(id_);
}

Hdf5File Hdf5File::open(const Comm& comm, const std::filesystem::path& path) {
  if (access(path.c_str(), R_OK) != 0) {
    throw InputError("{}: cannot be read: {}.", path.string(), std::strerror(errno));
  }
  Hdf5File file(comm, path);
  if (std::filesystem::is_regular_file(path)) {
    file.id_ = H5Fopen(path.c_str(), H5F_ACC_RDONLY, Handle(file_access()));
  }
  if (file.id_ < 0) {
    throw InputError("{}: is cut short, or is not an HDF5 file. Copy or write it again.", path.string());
  }
  return file;
}

bool Hdf5File::has(const std::string& dataset) const {
  return Handle(H5Dopen2(id_, dataset.c_str(), H5P_DEFAULT)) >= 0;
}

std::vector<std::string> Hdf5File::names_in(const std::string& group) const {
  std::vector<std::string> names;
  const auto add = [](hid_t /*group*/, const char* name, const H5L_info_t* /*info*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  H5Literate_by_name(id_, group.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names, H5P_DEFAULT);
  return names;
}

std::optional<GlobalIndex> Hdf5File::attribute(const std::string& object, const std::string& name) const {
  const Handle attribute(H5Aopen_by_name(id_, object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  GlobalIndex value = 0;
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1 ||
      H5Aread(attribute, H5T_NATIVE_INT64, &value) < 0)
    return {};
  return value;
}

std::string Hdf5File::bytes(const std::string& dataset) const {
  const Handle data(H5Dopen2(id_, dataset.c_str(), H5P_DEFAULT));
  if (data < 0) return {};
  const Handle type(H5Dget_type(data));
  const double size = static_cast<double>(H5Sget_simple_extent_npoints(Handle(H5Dget_space(data)))) *
                      static_cast<double>(H5Tget_size(type));
  std::string text(size > 0 && size < 1e7 ? static_cast<std::size_t>(size) : 0, '\0');
  if (size != 0 && (text.empty() || H5Dread(data, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, text.data()) < 0))
    throw InputError("{}: the dataset {} is damaged. Export the file again.", path_.string(), dataset);
  return text;
}

DatasetShape Hdf5File::shape(const std::string& dataset) const {
  const auto refusal = [&](std::string_view cause) {
    return InputError("{}: the dataset {} {}. Export the file again.", path_.string(), dataset, cause);
  };
  const Handle data(H5Dopen2(id_, dataset.c_str(), H5P_DEFAULT));
  if (data < 0) throw refusal("is missing");

  const Handle type(H5Dget_type(data));
  const H5T_class_t kind = H5Tget_class(type);
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int dimensions = H5Sget_simple_extent_dims(Handle(H5Dget_space(data)), extents.data(), nullptr);
  if (dimensions < 1 || (kind != H5T_INTEGER && kind != H5T_FLOAT))
    throw refusal("is not a table of numbers");

  // In floating point, since the extents of a damaged file may have any product.
  double width = 1;
  for (int axis = 1; axis < dimensions; ++axis) width *= static_cast<double>(extents[axis]);
  const double bytes = static_cast<double>(extents[0]) * width * static_cast<double>(H5Tget_size(type));
  if (!(bytes > 0)) return {0, width < 0x1p31 ? static_cast<GlobalIndex>(width) : 1, kind == H5T_INTEGER};

  hsize_t file_bytes = 0;
  H5Fget_filesize(id_, &file_bytes);
  const auto stored = static_cast<double>(std::min(H5Dget_storage_size(data), file_bytes));
  const bool compressed = H5Pget_nfilters(Handle(H5Dget_create_plist(data))) > 0;
  if (bytes > stored * (compressed ? best_compression : 1))
    throw refusal("claims more numbers than it stores");
  return {static_cast<GlobalIndex>(extents[0]), static_cast<GlobalIndex>(width), kind == H5T_INTEGER};
}

template <class T>
Array<T> Hdf5File::read(const std::string& dataset, Share rows) const {
  const DatasetShape whole = shape(dataset);
  if (rows.first + rows.count > whole.rows) {
    throw InputError("{}: the dataset {} has only {} rows. Export the file again.", path_.string(), dataset,
                     whole.rows);
  }
  Array<T> values(rows.count * whole.width);
  if (values.empty()) return values;

  const Handle data(H5Dopen2(id_, dataset.c_str(), H5P_DEFAULT));
  const Handle space(H5Dget_space(data));
  const Handle memory(select_rows(space, rows));
  if (H5Dread(data, native_type<T>(), memory, space, H5P_DEFAULT, values.data()) < 0) {
    throw InputError("{}: the dataset {} is damaged or needs a plug-in. Export it again, plain or with gzip.",
                     path_.string(), dataset);
  }
  return values;
}

Hdf5File Hdf5File::create(const Comm& comm, const std::filesystem::path& path) {
  Hdf5File file(comm, path);
  file.shared_ = comm.size() > 1;
  const Handle access(file_access());
  file.reserve(file_header_bytes);
  std::filesystem::path name = path;
  if (file.shared_) {
    // ROMIO takes what comes before a colon for the name of a file system, and a long path overruns a buffer
    // of Open MPI's. So MPI-IO is given the folder by its descriptor.
    file.folder_ = Descriptor(absolute(path).parent_path(), O_PATH | O_DIRECTORY);
    file.check(error_unless(static_cast<bool>(file.folder_)));
    name = fmt::format("/proc/self/fd/{}", file.folder_.number()) / path.filename();
    H5Pset_fapl_mpio(access, comm.handle(), MPI_INFO_NULL);
  }
  errno = 0;
  file.id_ = H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access);
  file.check(error_unless(file.id_ >= 0));
  file.reserved_ = 0;  // Creating the file has emptied it.
  file.reserve(file_header_bytes);
  return file;
}

template <class T, class Fill>
void Hdf5File::make_dataset(const std::string& dataset, GlobalIndex count, std::size_t width, Fill&& fill) {
  const Share mine{comm_.offset(count), count};
  const std::array<hsize_t, 2> extents{static_cast<hsize_t>(comm_.sum(count)), width};
  reserve(static_cast<GlobalIndex>(extents[0] * width * sizeof(T)) + dataset_header_bytes);

  int error = 0;
  {  // Nothing throws in here, where the ranks must keep in step.
    const Handle space(H5Screate_simple(width == 1 ? 1 : 2, extents.data(), nullptr));
    const Handle links(H5Pcreate(H5P_LINK_CREATE));
    H5Pset_create_intermediate_group(links, 1);
    const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER);
    H5Pset_alloc_time(layout, H5D_ALLOC_TIME_EARLY);
    H5Pset_obj_track_times(layout, false);
    errno = 0;
    const Handle data(H5Dcreate2(id_, dataset.c_str(), native_type<T>(), space, links, layout, H5P_DEFAULT));
    error = error_unless(data >= 0);
    if (error == 0 && count > 0) error = fill(data, space, mine);
  }
  check(error);
}

// Each rank has one run of bytes, so a collective transfer would have nothing to merge.
template <class T>
void Hdf5File::write(const std::string& dataset, std::span<const T> rows, std::size_t width) {
  make_dataset<T>(
      dataset, static_cast<GlobalIndex>(rows.size() / width), width,
      [&](hid_t data, hid_t space, Share mine) {
        const auto most = static_cast<GlobalIndex>(slab_bytes / (width * sizeof(T)));
        bool written = true;
        for (GlobalIndex done = 0; done < mine.count && written; done += most) {
          const Handle memory(select_rows(space, {mine.first + done, std::min(most, mine.count - done)}));
          written = H5Dwrite(data, native_type<T>(), memory, space, H5P_DEFAULT, &rows[done * width]) >= 0;
        }
        return error_unless(written);
      });
}

template <class T>
void Hdf5File::write_behind(const std::string& dataset, Array<T> rows, std::size_t width) {
  constexpr std::size_t least_bytes = 1 << 20;  // HDF5's own buffers hold less than this.
  if (shared_ || thread_count() == 1 || rows.size() * sizeof(T) < least_bytes)
    return write<T>(dataset, rows, width);
  const GlobalIndex place = set_up<T>(dataset, static_cast<GlobalIndex>(rows.size() / width), width);
  behind_ = std::async(std::launch::async,
                       [earlier = std::move(behind_), path = path_, place, held = std::move(rows)]() mutable {
                         const Array<T> values = std::move(held);
                         unpin_thread();
                         if (earlier.valid()) earlier.get();
                         write_at(path, place, std::as_bytes(std::span(values)));
                       });
}

template <class T>
GlobalIndex Hdf5File::set_up(const std::string& dataset, GlobalIndex count, std::size_t width) {
  GlobalIndex place = 0;
  make_dataset<T>(dataset, count, width, [&](hid_t data, hid_t /*space*/, Share mine) {
    const haddr_t start = H5Dget_offset(data);
    place = static_cast<GlobalIndex>(start + mine.first * width * sizeof(T));
    return error_unless(start != HADDR_UNDEF);
  });
  return place;
}

void Hdf5File::close() {
  if (behind_.valid()) behind_.get();
  comm_.sync();
  errno = 0;
  check(error_unless(id_ < 0 || H5Fclose(std::exchange(id_, -1)) >= 0));
}

// Neither HDF5 nor MPI-IO recovers reliably from a write that fails, so a full disk is found beforehand.
void Hdf5File::reserve(GlobalIndex bytes) {
  check(comm_.is_root() ? set_aside(path_, reserved_, bytes) : 0);
  reserved_ += bytes;
}

void Hdf5File::check(int error) {
  error = comm_.max(error);
  if (error == 0) return;
  if (!comm_.any(id_ < 0)) H5Fclose(std::exchange(id_, -1));
  throw RunError("{}: cannot be written: {}.", path_.string(), std::strerror(error));
}

template Array<double> Hdf5File::read(const std::string&, Share) const;
template Array<Index> Hdf5File::read(const std::string&, Share) const;
template Array<GlobalIndex> Hdf5File::read(const std::string&, Share) const;
template Array<std::uint8_t> Hdf5File::read(const std::string&, Share) const;
template GlobalIndex Hdf5File::set_up<double>(const std::string&, GlobalIndex, std::size_t);
template void Hdf5File::write_behind(const std::string&, Array<double>, std::size_t);
template void Hdf5File::write_behind(const std::string&, Array<Index>, std::size_t);
template void Hdf5File::write_behind(const std::string&, Array<GlobalIndex>, std::size_t);
template void Hdf5File::write(const std::string&, std::span<const double>, std::size_t);
template void Hdf5File::write(const std::string&, std::span<const Index>, std::size_t);
template void Hdf5File::write(const std::string&, std::span<const GlobalIndex>, std::size_t);
template void Hdf5File::write(const std::string&, std::span<const std::uint8_t>, std::size_t);

}  // namespace weft::io

#include "io/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "base/file.hpp"

namespace weft::io {

MappedFile::MappedFile(const std::filesystem::path& path) {
  std::error_code error;
  size_ = file_size(path, error);
  if (error) throw InputError("{}: cannot be read: {}.", path.string(), error.message());
  if (size_ == 0) return;
  const Descriptor file(path, O_RDONLY);
  memory_ = file ? mmap(nullptr, size_, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file.number(), 0) : MAP_FAILED;
  if (memory_ == MAP_FAILED) throw InputError("{}: cannot be read: {}.", path.string(), std::strerror(errno));
}

MappedFile::~MappedFile() {
  if (size_ > 0) munmap(memory_, size_);
}

}  // namespace weft::io

#include "base/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "base/error.hpp"
#include "base/parallel.hpp"

namespace weft::inline base {

Descriptor::Descriptor(const std::filesystem::path& path, int flags)
    : number_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Array<char> read_file(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError("{}: cannot be read: {}.", path.string(), error.message());
  Array<char> bytes(size);
  const int pieces = pieces_for(size >> 10);
  for_each_piece(pieces, pieces, [&](int piece, Index /*begin*/, Index /*end*/) {
    const auto first = static_cast<std::streamsize>(size * piece / pieces);
    const auto last = static_cast<std::streamsize>(size * (piece + 1) / pieces);
    if (!std::ifstream(path, std::ios::binary).seekg(first).read(bytes.data() + first, last - first))
      throw InputError("{}: cannot be read: {}.", path.string(), std::strerror(errno));
  });
  return bytes;
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
  if (!file) throw RunError("{}: cannot be written: {}.", path.string(), std::strerror(errno));
}

// Without the lock, nodes that share a page of a file on NFS may undo each other's writes. File systems that
// have no such locks do not need them.
void write_at(const std::filesystem::path& path, GlobalIndex place, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  std::FILE* file = std::fopen(path.c_str(), "r+b");
  bool written = file != nullptr && fseeko(file, place, SEEK_SET) == 0;
  if (written) {
    struct flock range{
        .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = place, .l_len = std::ssize(bytes), .l_pid = 0};
    fcntl(fileno(file), F_SETLKW, &range);
    written = std::fwrite(bytes.data(), bytes.size(), 1, file) == 1;
  }
  if (file == nullptr || std::fclose(file) != 0 || !written)
    throw RunError("{}: cannot be written: {}.", path.string(), std::strerror(errno));
}

}  // namespace weft::inline base

#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/parallel.hpp"
#include "io/element_type.hpp"
#include "io/scanner.hpp"

namespace weft::io {

enum class GmshVersion : std::uint8_t { v2, v4_0, v4_1 };

/// How a binary Gmsh file stores its numbers.
struct GmshEncoding {
  bool swapped = false;
  std::size_t count_bytes = 4;
  std::size_t tag_bytes = 4;  ///< of the number of a node or an element

  template <class T>
  T load(const char* bytes) const {
    std::array<char, sizeof(T)> copy{};
    std::memcpy(copy.data(), bytes, sizeof(T));
    if (swapped) [[unlikely]] {
      std::ranges::reverse(copy);
    }
    return std::bit_cast<T>(copy);
  }
  std::uint64_t load_unsigned(const char* bytes, std::size_t size) const {
    return size == 8 ? load<std::uint64_t>(bytes) : load<std::uint32_t>(bytes);
  }
};

/// The sections of a Gmsh file and the values in them, whether those are text or binary.
class GmshStream : public Scanner {
 public:
  /// Reads as far as the end of $MeshFormat.
  GmshStream(const std::string& file, std::string_view bytes);

  GmshVersion version() const { return version_; }
  const GmshEncoding& encoding() const { return encoding_; }

  /// The next section's name, without the dollar sign; empty at the end of the file.
  std::string_view begin_section();
  /// Moves to the next line, where binary values begin if the file has them.
  void begin_values();
  void end_section(std::string_view name);
  void skip_section(std::string_view name);

  std::int32_t integer(std::string_view what) { return value<std::int32_t>(what); }
  std::uint64_t tag(std::string_view what) { return unsigned_value(encoding_.tag_bytes, what); }
  double real(std::string_view what) { return value<double>(what); }
  Point point();
  void skip_reals(int count);

  /// The count of some `things`, each of which has at least `values_each` values in the rest of the file.
  std::size_t count(std::string_view things, std::size_t values_each = 1);
  std::uint64_t unchecked_count() { return unsigned_value(encoding_.count_bytes, "a count"); }
  /// Checks a count that was read in another way.
  void require_values(std::uint64_t count, std::size_t values_each, std::string_view things) const;

  ElementType element_type();

  /// Calls `read(stream, i)` for each of so many records. Those of text that have a line each, as Gmsh writes
  /// them, are read on the threads.
  template <class Read>
  void read_records(std::size_t count, Read&& read) {
    if (binary() || pieces_for(count) == 1 || !read_lines(checked_count(count, "lines"), read)) {
      for (std::size_t i = 0; i < count; ++i) read(*this, i);
    }
  }

 private:
  void read_format();

  /// Where each thread's share of the next lines begins, and the end of the last.
  std::vector<std::size_t> shares_of_lines(Index count) const;

  /// Returns false, and stays where it was, unless each share has exactly its records. Reading them in order
  /// then names the first fault.
  template <class Read>
  bool read_lines(Index count, Read&& read) {
    const std::vector<std::size_t> starts = shares_of_lines(count);
    std::atomic<bool> fits = true;
    std::size_t last = 0;
    for_each_piece(count, count_of(starts) - 1, [&](int piece, Index begin, Index end) {
      GmshStream own = *this;
      own.skip(starts[piece] - position());
      try {
        for (Index i = begin; i < end; ++i) read(own, i);
      } catch (const InputError&) {
        fits = false;
      }
      if (end == count) last = own.position();
      own.at_end();
      if (own.position() != starts[piece + 1]) fits = false;
    });
    if (fits) skip(last - position());
    return fits;
  }

  template <class T>
  T value(std::string_view what) {
    if (!binary()) return number<T>(what);
    const std::string_view bytes = rest();
    if (bytes.size() < sizeof(T)) fail_cut_short(what);
    skip(sizeof(T));
    return encoding_.load<T>(&bytes.front());
  }
  std::uint64_t unsigned_value(std::size_t bytes, std::string_view what) {
    return binary() && bytes == 4 ? value<std::uint32_t>(what) : value<std::uint64_t>(what);
  }

  GmshVersion version_ = GmshVersion::v2;
  bool binary_file_ = false;
  GmshEncoding encoding_;
};

}  // namespace weft::io

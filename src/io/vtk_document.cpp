#include "io/vtk_document.hpp"

#include <lz4.h>
#include <lzma.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/file.hpp"
#include "base/parallel.hpp"
#include "io/scanner.hpp"

namespace weft::io {
namespace {

/// Of an array's bytes over those of the whole file.
constexpr std::uint64_t most_expansion = 1100;

constexpr std::array<std::int8_t, 256> base64_digits = [] {
  constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<std::int8_t, 256> digits{};
  digits.fill(-1);
  for (std::size_t i = 0; i < letters.size(); ++i) digits[letters[i]] = static_cast<std::int8_t>(i);
  return digits;
}();

template <class Stored>
Stored stored_at(const char* place, bool is_swapped) {
  std::array<char, sizeof(Stored)> bytes;
  std::memcpy(bytes.data(), place, bytes.size());
  if (is_swapped) std::ranges::reverse(bytes);
  return std::bit_cast<Stored>(bytes);
}

/// Whether the block fills its room exactly.
bool inflate_block(std::string_view method, std::span<const char> block, std::span<char> room) {
  const auto* from = reinterpret_cast<const std::uint8_t*>(block.data());
  auto* to = reinterpret_cast<std::uint8_t*>(room.data());
  if (method == "vtkLZ4DataCompressor") {
    return std::max(block.size(), room.size()) <= LZ4_MAX_INPUT_SIZE &&
           LZ4_decompress_safe(block.data(), room.data(), static_cast<int>(block.size()),
                               static_cast<int>(room.size())) == std::ssize(room);
  }
  if (method == "vtkLZMADataCompressor") {
    std::uint64_t memory = 1 << 30;
    std::size_t read = 0, written = 0;
    return lzma_stream_buffer_decode(&memory, 0, nullptr, from, &read, block.size(), to, &written,
                                     room.size()) == LZMA_OK &&
           written == room.size();
  }
  uLongf written = room.size();
  return uncompress(to, &written, from, block.size()) == Z_OK && written == room.size();
}

}  // namespace

/// In base64 an array's header may be padded on its own, or not, so the text is decoded as it is needed.
class VtkDocument::Stream {
 public:
  Stream(const VtkDocument& document, std::string_view text, bool is_base64)
      : document_(document), text_(text), is_base64_(is_base64) {}

  Array<char> take(std::uint64_t count) {
    if (count > text_.size()) fail();
    Array<char> bytes(count);
    if (!is_base64_) {
      std::copy_n(text_.begin(), count, bytes.begin());
      text_.remove_prefix(count);
      return bytes;
    }
    for (std::span<char> room = bytes; !(room = room.subspan(take_quartets(room))).empty();
         room = room.subspan(1)) {
      while (held_ < 8) take_letter();
      held_ -= 8;
      room.front() = static_cast<char>(bits_ >> held_);
    }
    return bytes;
  }

  [[noreturn]] void fail() const {
    document_.fail("an array is cut short or damaged. Copy or export the file again.");
  }

 private:
  /// Decodes four letters at a time, as far as there are none but digits. Returns the count of bytes.
  std::size_t take_quartets(std::span<char> room) {
    const std::size_t most = held_ > 0 ? 0 : std::min(room.size() / 3, text_.size() / 4);
    const auto* letters = reinterpret_cast<const unsigned char*>(text_.data());
    std::size_t done = 0;
    for (; done < most; ++done, letters += 4) {
      // A letter that is no digit makes this negative.
      const int bits = base64_digits[letters[0]] << 18 | base64_digits[letters[1]] << 12 |
                       base64_digits[letters[2]] << 6 | base64_digits[letters[3]];
      if (bits < 0) break;
      for (int k = 0; k < 3; ++k) room[3 * done + k] = static_cast<char>(bits >> (16 - 8 * k));
    }
    text_.remove_prefix(4 * done);
    return 3 * done;
  }

  void take_letter() {
    if (text_.empty()) fail();
    const char letter = text_.front();
    text_.remove_prefix(1);
    if (const std::int8_t digit = base64_digits[static_cast<unsigned char>(letter)]; digit >= 0) {
      bits_ = bits_ << 6 | static_cast<std::uint8_t>(digit);
      held_ += 6;
    } else if (letter == '=') {
      held_ = 0;
    } else if (!is_space(letter)) {
      fail();
    }
  }

  const VtkDocument& document_;
  std::string_view text_;
  bool is_base64_;
  unsigned bits_ = 0;
  int held_ = 0;
};

// Appended bytes are no XML, so the parser gets what comes before them, with its elements closed.
VtkDocument::VtkDocument(const std::filesystem::path& path) : name_(path.string()), text_(read_file(path)) {
  const std::string_view all(text_.data(), text_.size());
  require_plain_text(name_, all);
  std::string closed;
  if (const std::size_t mark = all.find('_', all.find('>', all.find("<AppendedData")));
      mark != std::string_view::npos) {
    appended_ = all.substr(mark + 1);
    closed = std::string(all.substr(0, mark)) + "</AppendedData></VTKFile>";
  }
  const pugi::xml_parse_result result =
      closed.empty()
          ? xml_.load_buffer_inplace(text_.data(), text_.size(), pugi::parse_default, pugi::encoding_utf8)
          : xml_.load_buffer(closed.data(), closed.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!result)
    fail("the XML is cut short or damaged at byte {} ({}). Copy or export the file again.", result.offset,
         lower_case(result.description()));
  is_swapped_ = (std::string_view(root().attribute("byte_order").value()) == "BigEndian") !=
                (std::endian::native == std::endian::big);
}

std::uint64_t VtkDocument::take_size(Stream& in) const {
  if (std::string_view(root().attribute("header_type").value()) == "UInt64")
    return stored_at<std::uint64_t>(in.take(8).data(), is_swapped_);
  return stored_at<std::uint32_t>(in.take(4).data(), is_swapped_);
}

// The header has the count of blocks, the size of each, that of the last if it is smaller, and then their
// compressed sizes.
Array<char> VtkDocument::decompressed(Stream& in) const {
  const std::uint64_t count = take_size(in), full = take_size(in), last = take_size(in);
  if (count == 0) return {};
  const std::uint64_t most = most_expansion * text_.size();
  if (count > text_.size() || last > full || (count > 1 && full > most / (count - 1)) ||
      (last == 0 ? full : last) > most)
    in.fail();
  std::vector<std::uint64_t> sizes(count);
  for (std::uint64_t& size : sizes) size = take_size(in);
  std::vector<Array<char>> blocks(count);
  std::ranges::transform(sizes, blocks.begin(), [&](std::uint64_t size) { return in.take(size); });

  Array<char> bytes((count - 1) * full + (last == 0 ? full : last));
  const std::string_view method = root().attribute("compressor").value();
  bool is_whole = true;
#pragma omp parallel for reduction(&& : is_whole) if (count > 16)
  for (std::uint64_t i = 0; i < count; ++i)
    is_whole = is_whole &&
               inflate_block(method, blocks[i],
                             std::span(bytes).subspan(i * full, std::min(full, bytes.size() - i * full)));
  if (!is_whole) in.fail();
  return bytes;
}

Array<char> VtkDocument::bytes_of(pugi::xml_node array) const {
  const bool is_appended = std::string_view(array.attribute("format").value()) == "appended";
  const bool is_raw =
      is_appended && std::string_view(root().child("AppendedData").attribute("encoding").value()) == "raw";
  Stream in(*this,
            is_appended ? appended_.substr(std::min<std::uint64_t>(array.attribute("offset").as_ullong(),
                                                                   appended_.size()))
                        : array.child_value(),
            !is_raw);
  return *root().attribute("compressor").value() == '\0' ? in.take(take_size(in)) : decompressed(in);
}

template <class T>
Array<T> VtkDocument::values(pugi::xml_node array) const {
  const std::string name = excerpt(array.attribute("Name").value());
  const std::string_view type = array.attribute("type").value();
  if (!array) fail("an array of the points or the cells is missing. Export the file again.");
  if (std::is_integral_v<T> && type.starts_with("Float"))
    fail("the array \"{}\" must hold integers. Export the file again.", name);
  Array<T> all;
  if (std::string_view(array.attribute("format").as_string("ascii")) == "ascii") {
    const std::string_view text = array.child_value();
    all.reserve(text.size() / 4);
    for (Scanner in(fmt::format("{}: array \"{}\"", name_, name), text); !in.at_end();)
      if constexpr (std::is_integral_v<T>) {
        all.push_back(in.integer_of_digits<T>("a number"));
      } else {
        all.push_back(in.number<T>("a number"));
      }
    return all;
  }
  const Array<char> bytes = bytes_of(array);
  const auto convert = [&]<class Stored>(std::string_view its_name, Stored /*zero*/) {
    if (type != its_name) return false;
    all = tabulated(bytes.size() / sizeof(Stored), [&](std::size_t i) {
      return static_cast<T>(stored_at<Stored>(&bytes[i * sizeof(Stored)], is_swapped_));
    });
    return true;
  };
  if (!(convert("Float64", 0.0) || convert("Float32", 0.0F) || convert("Int64", std::int64_t{}) ||
        convert("UInt64", std::uint64_t{}) || convert("Int32", std::int32_t{}) ||
        convert("UInt32", std::uint32_t{}) || convert("Int16", std::int16_t{}) ||
        convert("UInt16", std::uint16_t{}) || convert("Int8", std::int8_t{}) ||
        convert("UInt8", std::uint8_t{})))
    fail("the array \"{}\" has the type \"{}\", which is not one of numbers. Export the file again.", name,
         excerpt(type));
  return all;
}

template Array<double> VtkDocument::values(pugi::xml_node) const;
template Array<GlobalIndex> VtkDocument::values(pugi::xml_node) const;

}  // namespace weft::io

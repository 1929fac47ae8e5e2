#include "io/text.hpp"

#include <array>
#include <bit>

#include "base/error.hpp"

namespace weft::io {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

bool is_utf8(std::string_view text) {
  constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};  // by length of the sequence
  for (std::size_t i = 0; i < text.size();) {
    const auto lead = static_cast<unsigned char>(text[i++]);
    const int length = std::countl_one(lead);
    if (length == 0) continue;
    if (length == 1 || length > 4 || i + length - 1 > text.size()) return false;
    char32_t code = lead & (0x7fU >> length);
    for (int k = 1; k < length; ++k) {
      const auto next = static_cast<unsigned char>(text[i++]);
      if (std::countl_one(next) != 1) return false;
      code = code << 6 | (next & 0x3fU);
    }
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < smallest[length] || code > 0x10ffff || surrogate) return false;
  }
  return true;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown(text.substr(0, longest));
  const bool legible = is_utf8(shown);
  for (char& letter : shown) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < ' ' || byte == 0x7f || (byte > 0x7f && !legible)) letter = '?';
  }
  return text.size() > longest ? shown + "..." : shown;
}

void require_plain_text(const std::string& file, std::string_view bytes) {
  if (trimmed(bytes).empty()) throw InputError("{}: the file is empty. Copy or export it again.", file);
  if (bytes.starts_with("\x1f\x8b")) throw InputError("{}: the file is compressed. Run gunzip on it.", file);
  const bool has_mark = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  if (has_mark || (bytes.size() > 1 && (bytes[0] == '\0') != (bytes[1] == '\0'))) {
    throw InputError("{}:1: the file is in UTF-16, or is not text. Save it as UTF-8.", file);
  }
}

void require_line_feeds(const std::string& file, std::string_view text) {
  if (trimmed(text).find('\n') == std::string_view::npos &&
      trimmed(text).find('\r') != std::string_view::npos)
    throw InputError("{}: its lines end in carriage returns alone. Save it with Unix or Windows line ends.",
                     file);
}

}  // namespace weft::io

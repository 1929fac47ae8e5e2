#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

// Most of a mesh file is short whole numbers, which these read several times as fast as `std::from_chars`
// does. A caller leaves to that whatever they do not take.
namespace weft::io {

/// Takes blanks and then up to 18 digits from the start of a text, and says whether there was any digit.
[[gnu::always_inline]] inline bool take_digits(std::string_view& text, std::uint64_t& value) {
  const char* at = text.data();
  const char* end = at + text.size();
  while (at != end && *at == ' ') ++at;
  const char* first = at;
  std::uint64_t sum = 0;
  for (; at != end && static_cast<unsigned char>(*at - '0') < 10; ++at) sum = 10 * sum + (*at - '0');
  value = sum;
  text = {at, end};
  return at != first && at - first <= 18;
}

/// Reads eight letters at once, if they are one run of digits and otherwise blanks.
[[gnu::always_inline]] inline bool read_eight(const char* letters, std::uint64_t& value) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t ones = 0x0101010101010101;
  std::uint64_t word = 0;
  std::memcpy(&word, letters, sizeof(word));
  const std::uint64_t digits = (word >> 4 & ones) * 0xff;  // full bytes where they would be
  std::uint64_t sum = word & digits & 0x0f * ones;
  const bool has_no_other =
      (word ^ sum) == (' ' * ones | (digits & 0x10 * ones)) && ((sum + 6 * ones) & 0x10 * ones) == 0;
  int after = 0;
  while (after < 56 && digits << after >> 63 == 0) after += 8;
  const std::uint64_t run = digits << after;
  // Neighbours are joined into twos, fours and eights.
  sum <<= after;
  sum = (10 * sum + (sum >> 8)) & 0x00ff00ff00ff00ff;
  sum = (100 * sum + (sum >> 16)) & 0x0000ffff0000ffff;
  value = (10'000 * sum + (sum >> 32)) & 0xffffffff;
  return has_no_other && run != 0 && (run | (run - 1)) == ~std::uint64_t{0};
}

}  // namespace weft::io

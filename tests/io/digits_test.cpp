#include "io/digits.hpp"

#include <gtest/gtest.h>

#include <charconv>
#include <random>

#include "io/text.hpp"

namespace weft::io {
namespace {

TEST(Digits, EightLettersAreReadAsTheStandardLibraryReadsThem) {
  constexpr std::string_view letters = "        01234567890909:/!0?p\t\x10\xb1-.";
  std::mt19937 random(1);
  int numbers = 0;
  for (int trial = 0; trial < 100'000; ++trial) {
    std::string field(8, ' ');
    for (char& letter : field) letter = letters[random() % (trial % 2 == 0 ? 22 : letters.size())];
    const std::string_view digits = trimmed(field);
    std::uint64_t expected = 0, found = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), expected);
    const bool is_number =
        error == std::errc{} && end == digits.end() && field.find('\t') == std::string::npos;
    ASSERT_EQ(read_eight(field.data(), found), is_number) << field;
    ASSERT_TRUE(!is_number || found == expected) << field;
    numbers += is_number ? 1 : 0;
  }
  EXPECT_GT(numbers, 1000);
}

}  // namespace
}  // namespace weft::io

#pragma once

#include <string>
#include <string_view>

namespace weft::io {

constexpr bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

[[gnu::always_inline]] constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text);
bool is_utf8(std::string_view text);

/// The start of some text from a file, made fit to be quoted in a message.
std::string excerpt(std::string_view text);

/// Refuses a file whose first bytes show that it is empty, compressed or in UTF-16.
void require_plain_text(const std::string& file, std::string_view bytes);

/// Refuses a text whose lines end in carriage returns alone, for a format in which lines matter.
void require_line_feeds(const std::string& file, std::string_view text);

}  // namespace weft::io

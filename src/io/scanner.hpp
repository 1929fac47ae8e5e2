#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.hpp"
#include "io/digits.hpp"
#include "io/text.hpp"

namespace weft::io {

/// Takes words and numbers from the text of a file, and words the refusals. Lines are counted only for those.
/// Each parameter `what` names the thing that is expected, as in "a node number".
class Scanner {
 public:
  /// `text` begins on line `first_line` of `file`, and must outlive the scanner.
  Scanner(std::string file, std::string_view text, std::size_t first_line = 1);

  const std::string& file() const { return file_; }
  std::size_t position() const { return position_; }
  std::string_view rest() const { return text_.substr(position_); }
  void skip(std::size_t bytes) { position_ += bytes; }

  /// Skips white space, and says whether that was all.
  bool at_end() {
    while (position_ < text_.size() && is_space(text_[position_])) ++position_;
    return position_ == text_.size();
  }
  /// The same within the line.
  bool at_line_end();

  /// Empty at the end of the text.
  std::string_view word();
  /// Trimmed. Moves to the start of the next line.
  std::string_view rest_of_line();

  template <class T>
  T number(std::string_view what) {
    if (at_end()) fail_expecting(what);
    const char* end = text_.data() + text_.size();
    const char* first = text_.data() + position_;
    T value{};
    const auto [last, error] = std::from_chars(*first == '+' ? first + 1 : first, end, value);
    if (last != end && !is_space(*last)) fail_expecting(what);
    if (error != std::errc{} && !(std::is_floating_point_v<T> && underflows({first, last}, error))) {
      fail_expecting(what);
    }
    position_ = last - text_.data();
    return value;
  }

  /// The same for an integer, and faster for one of plain digits.
  template <class T>
  [[gnu::always_inline]] T integer_of_digits(std::string_view what) {
    std::string_view text(text_.data() + position_, text_.size() - position_);
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
    std::uint64_t value = 0;
    if (!take_digits(text, value) || text.empty() || !is_space(text.front()) || !std::in_range<T>(value))
      return number<T>(what);
    position_ = text_.size() - text.size();
    return static_cast<T>(value);
  }

  /// A finite number.
  double coordinate();

  /// Refuses `count` things of at least `bytes_each` if the rest of the text is too short for them.
  void require_room(std::uint64_t count, std::size_t bytes_each, std::string_view things) const;
  /// Refuses a name that is not UTF-8, placing it at `position`.
  void require_utf8(std::string_view name, std::size_t position) const;

  /// In binary data a place is a byte offset, and not a line.
  void set_binary(bool binary) { binary_ = binary; }
  bool binary() const { return binary_; }

  template <class... Args>
  [[noreturn]] void fail_at(std::size_t position, fmt::format_string<Args...> format, Args&&... args) const {
    throw InputError("{}: {}", place(position), fmt::format(format, std::forward<Args>(args)...));
  }
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    fail_at(position_, format, std::forward<Args>(args)...);
  }
  /// Refuses the next word, or the lack of one.
  [[noreturn]] void fail_expecting(std::string_view what);
  [[noreturn]] void fail_cut_short(std::string_view what) const;

 private:
  static bool underflows(std::string_view number, std::errc error);
  std::string place(std::size_t position) const;

  std::string file_;
  std::string_view text_;
  std::size_t first_line_;
  std::size_t position_ = 0;
  bool binary_ = false;
};

}  // namespace weft::io

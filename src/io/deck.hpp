#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/array.hpp"
#include "io/mapped_file.hpp"
#include "io/scanner.hpp"

namespace weft::io {

/// The lines of a solver's input file, and of the files that it includes. They stay valid while the deck
/// lives.
class Deck {
 public:
  /// Lines that start with `comment` are passed over, as are blank ones.
  Deck(const std::filesystem::path& file, std::string_view comment);

  /// The next line, without its end. Empty if there are no more.
  std::string_view peek();
  std::string_view take();

  /// Goes on with another file, which is beside the one that names it, and then with the rest of that one.
  void include(std::string_view name);

  /// As Fortran writes them, too: 1.5D-3 and 1.5-3. A blank field is 0.
  double real(std::string_view field) const;
  /// It may have blanks around it.
  [[gnu::always_inline]] std::uint64_t whole(std::string_view field, std::string_view what) const {
    std::uint64_t value = 0;
    if (field.size() == 8 && read_eight(&field.front(), value)) return value;
    std::string_view rest = field;
    return take_digits(rest, value) && trimmed(rest).empty() ? value : signed_whole(trimmed(field), what);
  }

  /// Of the files that have been opened.
  std::size_t bytes() const { return bytes_; }

  /// Notes a card that says nothing of the mesh, for `notice_unused`.
  void skip_card(std::string_view name);
  void notice_unused() const;

  /// At the line that was last taken.
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    taken_.source->in.fail_at(taken_.position, format, std::forward<Args>(args)...);
  }

 private:
  struct Source {
    explicit Source(const std::filesystem::path& path);
    MappedFile file;
    Scanner in;
  };
  struct Line {
    std::string_view text;
    Source* source = nullptr;
    std::size_t position = 0;
  };

  std::uint64_t signed_whole(std::string_view field, std::string_view what) const;

  std::string_view comment_;
  std::size_t bytes_ = 0;
  std::deque<Source> sources_;
  std::vector<Source*> open_;
  Line taken_;
  std::optional<Line> next_;
  std::set<std::string> unused_;
};

/// Appends the numbers of a line that has nothing but whole numbers with commas between them, as most lines
/// have. Returns false, and appends nothing, for any other line.
bool append_plain_row(std::string_view line, Array<std::uint64_t>& numbers);

/// The fields between the commas of a line, trimmed. A comma within double quotes is text.
void split_at_commas(std::string_view line, std::vector<std::string_view>& fields);

}  // namespace weft::io

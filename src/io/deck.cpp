#include "io/deck.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/log.hpp"
#include "base/text.hpp"

namespace weft::io {
namespace {

constexpr std::size_t deepest_include = 16;
constexpr std::size_t most_includes = 10'000;

template <class T>
std::optional<T> all_of_field(std::string_view field) {
  if (field.starts_with('+')) field.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
  return error == std::errc{} && end == field.data() + field.size() ? std::optional(value) : std::nullopt;
}

}  // namespace

Deck::Source::Source(const std::filesystem::path& path) : file(path), in(path.string(), file.text()) {
  require_line_feeds(path.string(), file.text());
}

Deck::Deck(const std::filesystem::path& file, std::string_view comment) : comment_(comment) {
  Source& source = sources_.emplace_back(file);
  require_plain_text(file.string(), source.file.text());
  open_.push_back(taken_.source = &source);
  bytes_ = source.file.text().size();
}

std::string_view Deck::peek() {
  while (!next_ && !open_.empty()) {
    Scanner& in = open_.back()->in;
    if (in.rest().empty()) {
      open_.pop_back();
      continue;
    }
    const std::size_t position = in.position();
    const char* start = in.rest().data();
    const std::string_view words = in.rest_of_line();
    if (!words.empty() && (words.front() != comment_.front() || !words.starts_with(comment_)))
      next_ = {{start, words.data() + words.size()}, open_.back(), position};
  }
  return next_ ? next_->text : std::string_view();
}

std::string_view Deck::take() {
  peek();
  if (!next_) return {};
  taken_ = *next_;
  next_.reset();
  return taken_.text;
}

void Deck::include(std::string_view name) {
  if (open_.size() > deepest_include || sources_.size() > most_includes)
    fail("the files include each other over {} deep, or {} times. Look for one that includes itself.",
         deepest_include, most_includes);
  if (!is_utf8(name)) fail("the name \"{}\" is not valid UTF-8. Save the file as UTF-8.", excerpt(name));
  std::string path(name);
  std::ranges::replace(path, '\\', '/');
  const std::filesystem::path file = std::filesystem::path(taken_.source->in.file()).parent_path() / path;
  if (std::error_code absent; !is_regular_file(file, absent))
    fail("the file {} is included, but is not there. Copy it too.", file.string());
  open_.push_back(&sources_.emplace_back(file));
  bytes_ += sources_.back().file.text().size();
}

double Deck::real(std::string_view field) const {
  if (field.empty()) return 0;
  std::optional<double> value = all_of_field<double>(field);
  if (!value) {
    std::string text(field);
    std::ranges::replace_if(text, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
    const std::size_t sign = text.find_first_of("+-", 1);
    if (sign != std::string::npos && text.find_first_of("eE") == std::string::npos) text.insert(sign, "e");
    value = all_of_field<double>(text);
  }
  if (!value || !std::isfinite(*value))
    fail("expected a number but found \"{}\". Correct it, or export the file again.", excerpt(field));
  return *value;
}

std::uint64_t Deck::signed_whole(std::string_view field, std::string_view what) const {
  const std::optional<std::int64_t> value = all_of_field<std::int64_t>(field);
  if (!value || *value < 0)
    fail("expected {} but found \"{}\". Correct it, or export the file again.", what, excerpt(field));
  return *value;
}

void Deck::skip_card(std::string_view name) { unused_.insert(excerpt(name)); }

void Deck::notice_unused() const {
  if (!unused_.empty())
    notice("{}: Weft takes only the mesh and its sets, and not: {}.", sources_.front().in.file(),
           listed({unused_.begin(), unused_.end()}));
}

bool append_plain_row(std::string_view line, Array<std::uint64_t>& numbers) {
  const std::size_t before = numbers.size();
  for (std::uint64_t value = 0; take_digits(line, value); line.remove_prefix(1)) {
    numbers.push_back(value);
    if (line.empty() || line == ",") return true;
    if (line.front() != ',') break;
  }
  numbers.resize(before);
  return false;
}

void split_at_commas(std::string_view line, std::vector<std::string_view>& fields) {
  fields.clear();
  const char* start = line.data();
  const char* const end = start + line.size();
  for (const char* at = start;; ++at) {
    while (at != end && *at > ',') ++at;  // as digits and letters are
    if (at == end) break;
    if (*at == ',') {
      const std::string_view field = trimmed({std::exchange(start, at + 1), at});
      fields.emplace_back(field.data(), field.size());
    } else if (*at == '"') {
      at = std::find(at + 1, end, '"');
      if (at == end) break;
    }
  }
  fields.push_back(trimmed({start, end}));
}

}  // namespace weft::io

#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft::inline base {

/// How much this process prints. Only one rank should print anything.
enum class Verbosity : std::uint8_t { silent, notices, report };
void set_verbosity(Verbosity verbosity);

/// Takes the lines in place of standard output and error, unless it is empty.
using Listener = std::function<void(std::string_view line)>;
void set_listener(Listener listener);

/// Holds the report back while it lives, for commands whose output is something else.
class WithoutReport {
 public:
  explicit WithoutReport(Verbosity most = Verbosity::notices);
  ~WithoutReport() { set_verbosity(before_); }
  WithoutReport(const WithoutReport&) = delete;
  WithoutReport& operator=(const WithoutReport&) = delete;

 private:
  Verbosity before_;
};

/// Keeps the notices that come while it lives, whatever the verbosity, and prints none of them.
class HeldNotices {
 public:
  explicit HeldNotices(std::vector<std::string>& lines);
  ~HeldNotices();
  HeldNotices(const HeldNotices&) = delete;
  HeldNotices& operator=(const HeldNotices&) = delete;

 private:
  std::vector<std::string>* before_;
};

void print_report(std::string_view line);
void print_notice(std::string_view line);
void print_warning(std::string_view line);
void print_error(std::string_view line);

/// A line of the report, on standard output.
template <class... Args>
void report(fmt::format_string<Args...> format, Args&&... args) {
  print_report(fmt::format(format, std::forward<Args>(args)...));
}

/// Something the user should know that casts no doubt on the results, on standard error.
template <class... Args>
void notice(fmt::format_string<Args...> format, Args&&... args) {
  print_notice(fmt::format(format, std::forward<Args>(args)...));
}

/// A line of the report that the next one overwrites, if standard output is a terminal.
void print_progress(std::string_view line);
bool prints_to_terminal();

}  // namespace weft::inline base

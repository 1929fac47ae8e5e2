#include "base/log.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/subject.hpp"

namespace weft::inline base {
namespace {

Verbosity current = Verbosity::silent;
bool progress_shown = false;
Listener current_listener;
std::vector<std::string>* held_notices = nullptr;

void print_line(std::FILE* stream, std::string_view prefix, std::string_view line, std::string_view end) {
  if (current_listener) return current_listener(fmt::format("{}{}", prefix, line));
  if (std::exchange(progress_shown, false)) {
    fmt::print("\r\x1b[K");
    std::fflush(stdout);
  }
  fmt::print(stream, "{}{}{}", prefix, line, end);
  std::fflush(stream);
}

}  // namespace

void set_verbosity(Verbosity verbosity) { current = verbosity; }

void set_listener(Listener listener) { current_listener = std::move(listener); }

WithoutReport::WithoutReport(Verbosity most) : before_(std::exchange(current, std::min(current, most))) {}

HeldNotices::HeldNotices(std::vector<std::string>& lines) : before_(std::exchange(held_notices, &lines)) {}

HeldNotices::~HeldNotices() { held_notices = before_; }

void print_report(std::string_view line) {
  if (current == Verbosity::report) print_line(stdout, "", line, "\n");
}

void print_notice(std::string_view line) {
  if (held_notices != nullptr) {
    held_notices->emplace_back(line);
  } else if (current != Verbosity::silent) {
    print_line(stderr, "notice: " + Subject::prefix(), line, "\n");
  }
}

void print_warning(std::string_view line) {
  if (current != Verbosity::silent) print_line(stderr, "warning: ", line, "\n");
}

void print_error(std::string_view line) {
  if (current != Verbosity::silent) print_line(stderr, "weft: ", line, "\n");
}

void print_progress(std::string_view line) {
  if (current != Verbosity::report) return;
  print_line(stdout, "", line, prints_to_terminal() ? "" : "\n");
  progress_shown = prints_to_terminal();
}

// Open MPI's launcher gives every rank a terminal, even when its own output goes to a log.
bool prints_to_terminal() {
  return !current_listener && isatty(STDOUT_FILENO) != 0 && std::getenv("OMPI_COMM_WORLD_RANK") == nullptr;
}

}  // namespace weft::inline base

#include "base/warnings.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/subject.hpp"

namespace weft::inline base {
namespace {

std::vector<Warning> kept_warnings;

}  // namespace

void add_warning(Warning warning) {
  warning.text.insert(0, Subject::prefix());
  print_warning(warning.line());
  if (std::ranges::count(kept_warnings, warning) == 0) kept_warnings.push_back(std::move(warning));
}

const std::vector<Warning>& warnings() { return kept_warnings; }
void forget_warnings() { kept_warnings.clear(); }

}  // namespace weft::inline base

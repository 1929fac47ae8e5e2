#pragma once

#include <span>
#include <string>
#include <string_view>

namespace weft {

/// A key of the case file. The parser's checks, the defaults and the manual's reference all come from these.
struct Key {
  std::string_view section;
  std::string_view name;
  std::string_view fallback;  ///< in TOML; empty if there is none
  std::string_view meaning;
};

std::span<const Key> case_keys();

/// The keys as Markdown tables, one for each section.
std::string key_reference();

}  // namespace weft

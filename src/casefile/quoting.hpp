#pragma once

#include <string>
#include <string_view>

namespace weft::casefile {

/// Any text as a string of TOML, on one line.
std::string string_text(std::string_view text);

/// Likewise as a key, which has quotes only if it needs them.
std::string key_text(std::string_view key);

}  // namespace weft::casefile

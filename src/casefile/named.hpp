#pragma once

#include <string>

#include "base/text.hpp"
#include "casefile/case.hpp"
#include "casefile/coefficients.hpp"
#include "casefile/section.hpp"

namespace weft::casefile {

/// Calls `read(patch, section)` for each `[kind.NAME]`, with a patch that has its name and place.
template <class Read>
void for_each_named(const Section& root, const std::string& kind, Read&& read) {
  if (!root.has(kind)) return;
  for (const auto& [name, entry] : named_entries(root[kind], kind))
    read(Patch{name, entry.place(), {}, {}}, Section(entry, kind + ".NAME"));
}

/// A group may be named by its number.
inline std::string group_name(const Entry& entry) {
  return entry.node().is_integer() ? text_of(entry.node()) : entry.text();
}

}  // namespace weft::casefile

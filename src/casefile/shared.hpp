#pragma once

#include <functional>
#include <initializer_list>
#include <string_view>

#include "casefile/case.hpp"
#include "casefile/section.hpp"

namespace weft::casefile {

// What the cases of several models have in common.

/// Refuses those of these sections that the case has. `model` ends the message.
void refuse_sections(const Section& root, std::initializer_list<std::string_view> names,
                     std::string_view model);

/// `kind` is that of their sections.
std::vector<Patch> read_boundaries(const Section& root, std::string_view kind,
                                   const std::function<Settings(const Section&)>& read_condition);

double read_tolerance(const Entry& entry);
/// Of iterations or steps.
Index read_count(const Entry& entry);

/// `step` and `end`.
TimeSettings read_steps(const Section& time);

void read_probes(const Entry& probes, OutputSettings& output);
/// `fields`, `every` and `checkpoint`.
void read_series(const Section& section, Index steps, OutputSettings& output);

/// By the `type` of an `[equation]` or a `[field.NAME]`, which says which keys the rest of it may have.
Physics physics_of(const Entry& section);

}  // namespace weft::casefile

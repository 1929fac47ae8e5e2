#pragma once

#include <string>

#include "base/error.hpp"

namespace weft::inline base {

/// While it lives, notices and warnings start with the name of the field that they are about, if that has
/// one.
class Subject {
 public:
  explicit Subject(const std::string& field);
  ~Subject();
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;

  /// "field T: ", or nothing.
  static const std::string& prefix();

 private:
  std::string before_;
};

/// Calls `work` with that subject, which a failure to converge names too.
template <class Work>
decltype(auto) about(const std::string& field, Work&& work) {
  const Subject subject(field);
  try {
    return work();
  } catch (const NotConverged& error) {
    if (field.empty() || std::string_view(error.what()).starts_with("field ")) throw;
    throw NotConverged("{}{}", Subject::prefix(), error.what());
  }
}

}  // namespace weft::inline base

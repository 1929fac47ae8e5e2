#include "base/subject.hpp"

#include <utility>

namespace weft::inline base {
namespace {

std::string subject_prefix;

}  // namespace

Subject::Subject(const std::string& field)
    : before_(std::exchange(subject_prefix, field.empty() ? "" : "field " + field + ": ")) {}

Subject::~Subject() { subject_prefix = std::move(before_); }

const std::string& Subject::prefix() { return subject_prefix; }

}  // namespace weft::inline base

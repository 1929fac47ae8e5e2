#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/comm.hpp"

namespace weft {

/// Starts PETSc if need be, and makes `options` its options. `text` is split as a shell would, and
/// `arguments` come after it and win. Collective.
void start_petsc(const Comm& comm, const std::string& text, const std::vector<std::string>& arguments);

bool petsc_is_started();

/// Lets Weft use a PETSc that another program has started. While this lives, PETSc reads an options database
/// of Weft's own, which starts empty, and reports errors to `check_petsc`.
class BorrowedPetsc {
 public:
  BorrowedPetsc();
  ~BorrowedPetsc();
  BorrowedPetsc(const BorrowedPetsc&) = delete;
  BorrowedPetsc& operator=(const BorrowedPetsc&) = delete;

  void add_options(const std::string& text);

 private:
  struct Options;
  std::unique_ptr<Options> options_;
};

/// Gives a notice of the user's options that nothing has looked at, which are usually misspelt.
void report_unused_petsc_options();

/// Ends PETSc if it was started. Collective, so never call it while an error is on its way to `agree`.
void stop_petsc();

/// Throws a `RunError` with PETSc's own explanation, unless `code` is 0.
void check_petsc(int code);

/// With their values, and without Weft's defaults.
std::map<std::string, std::string> users_petsc_options();

bool has_petsc_option(const std::string& name);
/// Sets an option that the user has not.
void set_petsc_default(const std::string& name, const char* value);

}  // namespace weft

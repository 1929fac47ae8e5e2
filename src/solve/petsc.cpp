#include "solve/petsc.hpp"

#include <petscsys.h>

#include <set>

#include "base/error.hpp"
#include "base/log.hpp"
#include "solve/handle.hpp"

namespace weft::solve {
namespace {

std::string first_complaint;
std::set<std::string> defaults;

PetscErrorCode remember(MPI_Comm /*comm*/, int /*line*/, const char* /*function*/, const char* /*file*/,
                        PetscErrorCode code, PetscErrorType type, const char* message, void* /*context*/) {
  if (type == PETSC_ERROR_INITIAL && message != nullptr) first_complaint = message;
  return code;
}

/// `Word` is const only in later versions of PETSc.
template <class Word>
std::vector<std::string> split(const std::string& text, PetscErrorCode (*find)(PetscToken, Word**)) {
  std::vector<std::string> words;
  PetscToken token = nullptr;
  check_petsc(PetscTokenCreate(text.c_str(), ' ', &token));
  for (Word* word = nullptr; check_petsc(find(token, &word)), word != nullptr;) words.emplace_back(word);
  check_petsc(PetscTokenDestroy(&token));
  return words;
}

}  // namespace

bool petsc_is_started() {
  PetscBool started = PETSC_FALSE;
  check_petsc(PetscInitialized(&started));
  return started == PETSC_TRUE;
}

struct BorrowedPetsc::Options : PetscHandle<PetscOptions, PetscOptionsDestroy> {};

BorrowedPetsc::BorrowedPetsc() : options_(std::make_unique<Options>()) {
  check_petsc(PetscOptionsCreate(options_->renew()));
  check_petsc(PetscOptionsPush(*options_));
  check_petsc(PetscPushErrorHandler(remember, nullptr));
  defaults.clear();
}

BorrowedPetsc::~BorrowedPetsc() {
  static_cast<void>(PetscPopErrorHandler());
  static_cast<void>(PetscOptionsPop());
}

void BorrowedPetsc::add_options(const std::string& text) {
  if (PetscOptionsInsertString(*options_, text.c_str()) == 0) return;
  throw InputError("solver.petsc: PETSc cannot read the options \"{}\": {}.", text,
                   std::exchange(first_complaint, ""));
}

void start_petsc(const Comm& comm, const std::string& text, const std::vector<std::string>& arguments) {
  std::string options = text;
  for (const std::string& argument : arguments) {
    options += argument.find(' ') == std::string::npos ? " " + argument : " \"" + argument + '"';
  }
  comm.sync();
  defaults.clear();
  if (petsc_is_started()) {
    check_petsc(PetscOptionsClear(nullptr));
    return check_options(PetscOptionsInsertString(nullptr, options.c_str()));
  }
  // Options such as -log_view only work if they are there from the start.
  static std::vector<std::string> words;
  static std::vector<char*> pointers;
  words = split("weft -no_signal_handler " + options, PetscTokenFind);
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  int count = count_of(pointers);
  pointers.push_back(nullptr);
  char** values = pointers.data();
  PETSC_COMM_WORLD = comm.handle();
  check_petsc(PetscPushErrorHandler(remember, nullptr));
  if (PetscInitialize(&count, &values, nullptr, nullptr) != 0) {
    throw InputError("PETSc could not start with the options \"{}\": {}.", options, first_complaint);
  }
}

void report_unused_petsc_options() {
  PetscInt count = 0;
  char** names = nullptr;
  char** values = nullptr;
  check_petsc(PetscOptionsLeftGet(nullptr, &count, &names, &values));
  for (PetscInt i = 0; i < count; ++i) {
    const std::string name = std::string("-") + names[i];
    // PETSc looks at these as it ends.
    const bool pending =
        name.starts_with("-log_") || name.starts_with("-options_") || name.starts_with("-memory_");
    if (!pending && !defaults.contains(name))
      notice("PETSc did not use the option {}. Is it misspelt?", name);
  }
  check_petsc(PetscOptionsLeftRestore(nullptr, &count, &names, &values));
}

void stop_petsc() {
  if (!petsc_is_started()) return;
  // Weft has reported the options that matter, and PETSc would list Weft's own defaults too.
  for (const std::string& name : defaults) check_petsc(PetscOptionsClearValue(nullptr, name.c_str()));
  check_petsc(PetscFinalize());
}

void check_petsc(int code) {
  if (code == 0) return;
  if (code == PETSC_ERR_MEM) throw std::bad_alloc();
  throw RunError("PETSc: {}.", first_complaint.empty() ? fmt::format("error {}", code)
                                                       : std::exchange(first_complaint, ""));
}

void check_options(int code) {
  try {
    check_petsc(code);
  } catch (const RunError& error) {
    throw InputError("bad option for {}", error.what());
  }
}

std::map<std::string, std::string> SolverOptions::of_user() const {
  char* all = nullptr;
  check_petsc(PetscOptionsGetAll(nullptr, &all));
  const std::vector<std::string> words = split(all, PetscTokenFind);
  check_petsc(PetscFree(all));
  std::map<std::string, std::string> options;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i].starts_with("-" + prefix_) && !defaults.contains(words[i]))
      options["-" + words[i].substr(1 + prefix_.size())] = i + 1 < words.size() ? words[i + 1] : "";
  }
  return options;
}

bool SolverOptions::has(const std::string& name) const {
  PetscBool given = PETSC_FALSE;
  check_petsc(PetscOptionsHasName(nullptr, nullptr, full_name(name).c_str(), &given));
  return given == PETSC_TRUE;
}

void SolverOptions::set_default(const std::string& name, const std::string& value) const {
  if (has(name) && !defaults.contains(full_name(name))) return;
  check_petsc(PetscOptionsSetValue(nullptr, full_name(name).c_str(), value.c_str()));
  defaults.insert(full_name(name));
}

}  // namespace weft::solve

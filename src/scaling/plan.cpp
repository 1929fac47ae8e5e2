#include "scaling/plan.hpp"

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/file.hpp"

namespace weft::scaling {

namespace fs = std::filesystem;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layout, device, ranks, threads, oversubscribed, overrides)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Network, latency, bandwidth)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StudyPlan, case_name, weak, repeats, layouts, network)

namespace {

fs::path study_folder(const fs::path& output, GlobalIndex number) {
  return output / fmt::format("study-{}", number);
}

bool has_plan(const fs::path& folder) {
  std::error_code absent;
  return fs::exists(folder / "plan.json", absent);
}

int newest_number(const fs::path& output) {
  int newest = 0;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(output, absent)) {
    const std::string name = entry.path().filename();
    int number = 0;
    std::from_chars(name.data() + name.find('-') + 1, name.data() + name.size(), number);
    if (has_plan(study_folder(output, number))) newest = std::max(newest, number);
  }
  return newest;
}

}  // namespace

std::string Layout::name() const { return fmt::format("{}-{}x{}", device, ranks, threads); }

fs::path new_study_folder(const fs::path& output) try {
  GlobalIndex number = newest_number(output);
  const std::array shown{output / "scaling.csv", output / "scaling.png", output / "prediction.csv"};
  for (const fs::path& file : shown) {
    if (number == 0 && fs::exists(file)) {
      throw InputError(
          "{} is not from a study in that folder, and would be lost. Choose another folder with -o.",
          file.string());
    }
  }
  fs::create_directories(output);
  fs::path folder = study_folder(output, ++number);
  while (fs::exists(folder) || !fs::create_directory(folder)) folder = study_folder(output, ++number);
  for (const fs::path& file : shown) fs::remove(file);
  return folder;
} catch (const fs::filesystem_error& error) {
  throw InputError("{}: a study cannot be written there: {}. Choose another folder with -o.", output.string(),
                   error.code().message());
}

fs::path newest_study(const fs::path& output) {
  const int number = newest_number(output);
  return number > 0 ? study_folder(output, number) : fs::path();
}

void write_plan(const StudyPlan& plan) {
  write_file(plan.folder / "plan.json",
             nlohmann::json(plan).dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
}

StudyPlan read_plan(const fs::path& folder) {
  const fs::path study = has_plan(folder) ? folder : newest_study(folder);
  if (study.empty())
    throw InputError("no study in {}. Give the output folder of `weft scale`.", folder.string());
  const fs::path file = study / "plan.json";
  const Array<char> text = read_file(file);
  try {
    auto plan = nlohmann::json::parse(text.begin(), text.end()).get<StudyPlan>();
    if (plan.layouts.empty() || plan.repeats < 1) throw InputError("{}: it plans no run.", file.string());
    plan.folder = study;
    return plan;
  } catch (const nlohmann::json::exception& error) {
    throw InputError("{}: this is not the plan of a study: {}.", file.string(), error.what());
  }
}

}  // namespace weft::scaling

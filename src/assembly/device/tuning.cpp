#include "assembly/device/tuning.hpp"

#include <unistd.h>

#include <cctype>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/folders.hpp"
#include "base/log.hpp"

namespace weft::assembly {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variant, order, local, coalesced_reads, coalesced_writes, padding, group)

namespace {

namespace fs = std::filesystem;

constexpr int format = 1;

fs::path file_for(const device::DeviceInfo& device) {
  std::string name = fmt::format("{:.120}-{:.80}.json", device.name, device.driver);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.'; }, '-');
  const fs::path folder = cache_folder();
  return folder.empty() ? folder : folder / name;
}

}  // namespace

Tuning::Tuning(const device::DeviceInfo& device) : device_(device), file_(file_for(device)) { load(false); }

void Tuning::load(bool quietly) {
  winners_.clear();
  if (std::error_code absent; !fs::exists(file_, absent)) return;
  const auto ignore = [&](std::string_view cause) {
    winners_.clear();
    if (!quietly) notice("ignoring {}, which {}. weft tune writes it again.", file_.string(), cause);
  };
  try {
    const nlohmann::json stored = nlohmann::json::parse(std::ifstream(file_));
    if (stored.at("format") != format) return ignore("is from another version of Weft");
    stored.at("kernels").get_to(winners_);
  } catch (const std::exception&) {
    return ignore("is damaged or cannot be read");
  }
  const std::vector<Variant> known = row_variants(device_, true);
  if (std::ranges::any_of(winners_,
                          [&](const auto& winner) { return std::ranges::count(known, winner.second) == 0; }))
    ignore("is damaged: it names a variant that this device does not have");
}

Variant Tuning::variant_for(const std::string& kernel) const {
  const auto found = winners_.find(kernel);
  return found != winners_.end() ? found->second : default_variant(device_);
}

void Tuning::check_writable() const {
  if (file_.empty()) throw InputError("there is no folder to store the tuning in. Set WEFT_CACHE to one.");
  std::error_code error;
  fs::create_directories(file_.parent_path(), error);
  if (error || access(file_.parent_path().c_str(), W_OK) != 0) {
    throw InputError("{}: the tuning cannot be stored there: {}. Set WEFT_CACHE to another folder.",
                     file_.parent_path().string(), error ? error.message() : std::strerror(errno));
  }
}

void Tuning::store(const std::string& kernel, const Variant& variant) {
  check_writable();
  load(true);
  winners_[kernel] = variant;
  const nlohmann::json stored{
      {"format", format}, {"device", device_.name}, {"driver", device_.driver}, {"kernels", winners_}};
  const fs::path draft = fs::path(file_).concat(fmt::format(".{:x}", std::random_device()()));
  write_file(draft, stored.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
  fs::rename(draft, file_);
}

}  // namespace weft::assembly

#include "io/output_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"

namespace weft::io {

namespace fs = std::filesystem;

constexpr const char* lock_name = "lock";
/// What is left of the 255 bytes of a name.
constexpr std::size_t longest_job = 240;

OutputFolder::OutputFolder(const Comm& comm, fs::path folder, const std::string& job, IsResult is_result,
                           const std::vector<fs::path>& inputs)
    : comm_(comm),
      folder_(std::move(folder)),
      staging_(folder_ / (".weft-partial-" + job.substr(0, longest_job))),
      is_result_(is_result) {
  try {
    if (comm.is_root()) prepare(inputs);
    comm.sync();
  } catch (const fs::filesystem_error& error) {
    clean_up();
    throw InputError("{}: results cannot be written there: {}. Choose another folder (weft run takes -o).",
                     folder_.string(), error.code().message());
  } catch (...) {
    clean_up();
    throw;
  }
}

OutputFolder::~OutputFolder() { clean_up(); }

void OutputFolder::prepare(const std::vector<fs::path>& inputs) {
  created_ = fs::create_directories(folder_);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (!is_result_(entry.path().filename().string())) continue;
    if (entry.is_directory())
      throw InputError("{} is a folder, where a result must go. Move it, or use -o.", entry.path().string());
    for (const fs::path& input : inputs) {
      if (std::error_code absent; fs::equivalent(input, entry.path(), absent)) {
        throw InputError("{}: the results in {} would replace this input. Choose another folder with -o.",
                         input.string(), folder_.string());
      }
    }
  }
  lock();
  for (const fs::directory_entry& left_over : fs::directory_iterator(staging_)) {
    if (left_over.path().filename() != lock_name) fs::remove_all(left_over);
  }
}

// NFS passes a lock on to its server only if that is of a regular file which is open for writing.
void OutputFolder::lock() {
  const fs::path path = staging_ / lock_name;
  for (int tries = 1; !lock_; ++tries) {
    fs::create_directories(staging_);
    Descriptor file(path, O_RDWR | O_CREAT);
    if (!file && errno == ENOENT && tries < 10) continue;
    if (!file) throw fs::filesystem_error("open", {errno, std::generic_category()});
    if (flock(file.number(), LOCK_EX | LOCK_NB) != 0) {
      if (errno == EWOULDBLOCK)
        throw InputError("{}: another run is writing the same files there. Choose another folder.",
                         folder_.string());
      notice("{} cannot be locked ({}), so make sure that no other run writes there.", folder_.string(),
             std::strerror(errno));
    }
    // A run that was ending may have removed the file since it was opened.
    struct stat held{}, named{};
    if (fstat(file.number(), &held) == 0 && stat(path.c_str(), &named) == 0 && held.st_ino == named.st_ino)
      lock_ = std::move(file);
  }
}

// Once the lock's file has gone, the folder may be another run's. NFS keeps a file until it is closed.
void OutputFolder::clean_up() noexcept {
  if (!lock_) return;
  std::error_code ignored;
  for (fs::directory_iterator entry(staging_, ignored); entry != fs::directory_iterator();
       entry.increment(ignored)) {
    if (entry->path().filename() != lock_name) fs::remove_all(*entry, ignored);
  }
  fs::remove(staging_ / lock_name, ignored);
  lock_ = {};
  // These fail unless they are empty.
  fs::remove(staging_, ignored);
  if (created_) fs::remove(folder_, ignored);
}

std::vector<std::string> OutputFolder::earlier_results() const {
  std::vector<std::string> names;
  if (!comm_.is_root() || !has_earlier_results_) return names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (std::string name = entry.path().filename(); is_result_(name)) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

fs::path OutputFolder::stage(const std::string& name) {
  growing_.erase(name);
  std::erase(staged_, name);
  staged_.push_back(name);
  return staging_ / name;
}

void OutputFolder::stage(const std::string& name, std::string_view text) {
  const fs::path file = stage(name);
  if (comm_.is_root()) write_file(file, text);
}

void OutputFolder::spare(const std::string& name) {
  spared_[name] = false;
  keep([name](const std::string& other) { return other == name; });
}

void OutputFolder::stage_growing(const std::string& name, std::string_view text, std::string_view ending) {
  if (!comm_.is_root()) return;
  if (spared_.contains(name)) {
    if (!std::exchange(spared_[name], true))
      notice(
          "{} was not written by Weft, so it stays, and this run writes none. To get one, move it or choose "
          "another folder with -o.",
          (folder_ / name).string());
    return;
  }
  Growth& growth = growing_[name];
  std::error_code absent;
  if (growth.committed > 0 && fs::file_size(folder_ / name, absent) == growth.committed + ending.size()) {
    growth.staged = text.size();
    growth.addition = text.substr(growth.committed);
    return;
  }
  stage(name, std::string(text).append(ending));
  growing_[name] = {0, text.size(), "", std::string(ending)};
}

void OutputFolder::append(const std::string& name, const Growth& growth) const {
  const auto write_end = [&](const std::string& text) {
    write_at(folder_ / name, static_cast<GlobalIndex>(growth.committed), std::as_bytes(std::span(text)));
  };
  try {
    write_end(growth.addition + growth.ending);
  } catch (const RunError&) {  // A full disk must leave the file as it was.
    fs::resize_file(folder_ / name, growth.committed + growth.ending.size());
    write_end(growth.ending);
    throw;
  }
}

void OutputFolder::flush_staged() const {
  comm_.sync();
  if (!comm_.is_root()) return;
  for (const std::string& name : staged_) {
    const Descriptor file(staging_ / name, O_RDONLY);
    const int error = fsync(file.number()) == 0 ? 0 : errno;
    if (error != 0 && error != EINVAL)  // Some file systems cannot be asked.
      throw RunError("{}: cannot be written: {}.", (folder_ / name).string(), std::strerror(error));
  }
}

void OutputFolder::commit() {
  comm_.sync();
  if (comm_.is_root()) {
    std::vector<std::string> outdated = earlier_results();
    has_earlier_results_ = false;
    std::erase_if(outdated, [&](const std::string& name) {
      return std::ranges::count(staged_, name) > 0 ||
             std::ranges::any_of(kept_, [&](const auto& is_kept) { return is_kept(name); });
    });
    for (const std::string& name : staged_) fs::rename(staging_ / name, folder_ / name);
    for (const std::string& name : outdated) fs::remove(folder_ / name);
    for (auto& [name, growth] : growing_) {
      if (!growth.addition.empty()) append(name, growth);
      growth.addition.clear();
      growth.committed = growth.staged;
    }
  }
  staged_.clear();
  comm_.sync();
}

}  // namespace weft::io

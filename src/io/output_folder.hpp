#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/comm.hpp"
#include "base/file.hpp"

namespace weft::io {

/// A folder whose files are replaced only by whole ones. New files are written to a hidden folder inside it,
/// and renamed into place together. Files that are not Weft's are never touched. Every call is collective.
class OutputFolder {
 public:
  /// Whether a file of this name is a result, which the first `commit` may replace or remove.
  using IsResult = bool (*)(const std::string& name);

  /// Makes sure that the folder can be written, and that none of `inputs` would be lost. Two jobs of one
  /// name cannot use a folder at once.
  OutputFolder(const Comm& comm, std::filesystem::path folder, const std::string& job, IsResult is_result,
               const std::vector<std::filesystem::path>& inputs);
  ~OutputFolder();
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  const std::filesystem::path& path() const { return folder_; }

  /// Where to write a file that the next `commit` will put in place.
  std::filesystem::path stage(const std::string& name);
  /// Stages a file with the root's text.
  void stage(const std::string& name, std::string_view text);

  /// The same for `text` and then `ending`, where the text begins with that of the last call. Once the file
  /// is in place, a commit only appends to it, so that a long run does not write it over and over.
  void stage_growing(const std::string& name, std::string_view text, std::string_view ending = {});

  /// Waits until the staged files are on the disk, so that they outlast a crash of the node.
  void flush_staged() const;

  /// The names of the results that were there before, on the root, until the first commit.
  std::vector<std::string> earlier_results() const;

  /// Spares some of the earlier results, because this run continues them.
  void keep(std::function<bool(const std::string& name)> is_kept) { kept_.push_back(std::move(is_kept)); }

  /// Spares a file that is someone else's. `stage_growing` leaves it as it is, with a notice.
  void spare(const std::string& name);

  /// Moves the staged files in, in the order they were staged. The first call also removes the earlier
  /// results.
  void commit();

 private:
  struct Growth {
    std::size_t committed = 0, staged = 0;  ///< bytes of the text
    std::string addition, ending;
  };

  void prepare(const std::vector<std::filesystem::path>& inputs);
  void lock();
  void append(const std::string& name, const Growth& growth) const;
  void clean_up() noexcept;

  Comm comm_;
  std::filesystem::path folder_, staging_;
  IsResult is_result_;
  std::vector<std::string> staged_;
  std::vector<std::function<bool(const std::string&)>> kept_;
  std::map<std::string, Growth> growing_;
  std::map<std::string, bool> spared_;  ///< and whether that has been said
  Descriptor lock_;
  bool created_ = false, has_earlier_results_ = true;
};

}  // namespace weft::io

#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/output_folder.hpp"
#include "io/output_order.hpp"
#include "mesh/mesh.hpp"

namespace weft {

inline constexpr std::string_view checkpoint_name = "checkpoint.h5";

/// A number for each vertex. Only the owned ones are written; reading sets the ghosts too.
using VertexFields = std::map<std::string, Array<double>>;

/// All that a transient run needs to go on, on any number of ranks and threads.
struct Checkpoint {
  using Lists = std::map<std::string, std::vector<double>>;

  std::filesystem::path file;  ///< that it was read from
  Index step = 0;
  double time = 0;
  double step_size = 0;
  VertexFields fields;
  Lists lists;  ///< the root's; empty elsewhere

  /// Refuses a checkpoint that lacks it.
  const Array<double>& field(const std::string& name) const;
  /// Empty if there is none.
  std::vector<double> list(const std::string& name) const {
    return lists.contains(name) ? lists.at(name) : std::vector<double>();
  }
};

/// Every call is collective.
class CheckpointWriter {
 public:
  CheckpointWriter(const Comm& comm, const Mesh& mesh);

  void stage(const Checkpoint& checkpoint, OutputFolder& folder) const;

 private:
  Comm comm_;
  const Mesh& mesh_;
  OutputOrder order_;
  std::vector<GlobalIndex> identity_;
};

/// The checkpoint that a folder holds, or the file itself. Refuses one that is missing or of a later format.
/// Collective.
std::filesystem::path find_checkpoint(const Comm& comm, const std::filesystem::path& place);

/// Refuses a checkpoint that is damaged or from another mesh. Collective.
Checkpoint read_checkpoint(const Comm& comm, const Mesh& mesh, const std::filesystem::path& file);

}  // namespace weft

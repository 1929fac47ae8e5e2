#pragma once

#include <filesystem>
#include <future>
#include <string>
#include <vector>

#include "io/output_folder.hpp"
#include "io/write_mesh.hpp"

namespace weft::io {

/// Whether `weft run`, `weft plot` or `weft report` may have written a file of this name.
bool is_result_file(const std::string& name);

/// The first line of `case.toml`, which marks a folder of results.
inline constexpr std::string_view resolved_case_title = "# The case as Weft ran it.";

/// Refuses a folder without that mark in which someone's own file has one of the more common names of
/// results. In any folder, spares the histories, lines and pictures of them that are not Weft's.
void spare_foreign_files(OutputFolder& results);

struct Field {
  std::string name;
  bool on_cells;
  int width;
  Array<double> values;
};

/// A time step whose fields are written.
struct Frame {
  Index step;
  double time;
};

/// Stages `solution.xdmf` and what it refers to. Every call is collective.
class FieldWriter {
 public:
  /// Writes the mesh at once, so that a disk too small for it stops a run before the solve.
  FieldWriter(const Comm& comm, const mesh::Mesh& mesh, OutputFolder& folder);

  /// The mesh and the fields share `solution.h5`.
  void write_steady(const std::vector<Field>& fields);
  /// Each step has a file of its own, so that writing one can never damage another.
  void write_step(const Frame& frame, const std::vector<Field>& fields);
  /// The same, but a thread of its own writes the numbers while the caller goes on. That thread calls neither
  /// MPI nor HDF5. Call `finish_step` before the next commit.
  void start_step(const Frame& frame, const std::vector<Field>& fields);
  bool step_is_written() const;
  void finish_step();
  /// Continues the series in the folder, from those of the root's `frames` that are still there. They hold
  /// fields like these.
  void resume(const std::vector<Frame>& frames, const std::vector<Field>& fields);
  /// Complete on the root.
  const std::vector<Frame>& frames() const { return frames_; }

 private:
  void write_fields(Hdf5File& file, const std::vector<Field>& fields) const;
  Grid grid_with(const std::vector<Field>& fields, const std::string& file) const;
  void add_frame(const Frame& frame, const std::vector<Field>& fields);
  void stage_series(const std::vector<Field>& fields);

  Comm comm_;
  MeshWriter writer_;
  OutputFolder& folder_;
  Hdf5File mesh_file_;
  Grid mesh_grid_;
  std::vector<Frame> frames_;
  std::string series_;  ///< the text of `solution.xdmf` for the first `listed_` of them
  std::size_t listed_ = 0;
  std::future<void> writing_;
};

/// Writes a mesh as XDMF, with an HDF5 file of the same stem beside it. Collective.
void write_mesh_file(const Comm& comm, const mesh::Mesh& mesh, const std::filesystem::path& file);

/// The same among a folder's results.
void stage_mesh_file(const Comm& comm, const mesh::Mesh& mesh, const std::filesystem::path& name,
                     OutputFolder& folder);

}  // namespace weft::io

#include "io/write_results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "base/error.hpp"

namespace weft {

bool is_result_file(const std::string& name) {
  constexpr std::array<std::string_view, 11> fixed{
      "solution.xdmf", "solution.h5",     "summary.json", "case.toml",       "matrix.mtx", "rhs.mtx",
      "probes.csv",    "convergence.csv", "field.png",    "convergence.png", "probes.png"};
  constexpr std::string_view step = "solution-";
  const bool is_step = name.starts_with(step) && name.ends_with(".h5") && name.size() >= step.size() + 9 &&
                       name.find_first_not_of("0123456789", step.size()) == name.size() - 3;
  return is_step || std::ranges::count(fixed, name) > 0;
}

void refuse_foreign_files(const std::filesystem::path& folder) {
  std::string first_line;
  std::getline(std::ifstream(folder / "case.toml"), first_line);
  if (first_line == resolved_case_title) return;
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder, no_folder)) {
    const std::string name = entry.path().filename().string();
    if (!is_result_file(name) || name.starts_with("solution.") || name == "summary.json") continue;
    throw InputError(
        "{} was not written by Weft, but has the name of a result and would be lost. Choose another folder "
        "with -o.",
        entry.path().string());
  }
}

FieldWriter::FieldWriter(const Comm& comm, const Mesh& mesh, OutputFolder& folder)
    : comm_(comm),
      writer_(comm, mesh),
      folder_(folder),
      mesh_file_(Hdf5File::create(comm, folder.stage("solution.h5"))),
      mesh_grid_(writer_.write_mesh(mesh_file_)) {}

void FieldWriter::add_fields(Hdf5File& file, const std::vector<Field>& fields, Grid& grid) const {
  for (const Field& field : fields) {
    grid.attributes.push_back(field.on_cells
                                  ? writer_.write_cell_field(file, field.name, field.values, field.width)
                                  : writer_.write_vertex_field(file, field.name, field.values, field.width));
  }
}

void FieldWriter::write_steady(const std::vector<Field>& fields) {
  add_fields(mesh_file_, fields, mesh_grid_);
  mesh_file_.close();
  folder_.stage("solution.xdmf", xdmf_text({mesh_grid_}));
}

void FieldWriter::write_step(Index step, double time, const std::vector<Field>& fields) {
  if (series_.empty()) mesh_file_.close();
  Grid& grid = series_.emplace_back(mesh_grid_);
  grid.time = time;
  Hdf5File file = Hdf5File::create(comm_, folder_.stage(fmt::format("solution-{:06}.h5", step)));
  add_fields(file, fields, grid);
  file.close();
  folder_.stage("solution.xdmf", comm_.is_root() ? xdmf_text(series_) : "");
}

void write_mesh_file(const Comm& comm, const Mesh& mesh, const std::filesystem::path& file) {
  const std::filesystem::path parent = file.has_parent_path() ? file.parent_path() : ".";
  OutputFolder folder(comm, parent, file.stem().string(), [](const std::string& /*name*/) { return false; },
                      {});
  Hdf5File data = Hdf5File::create(comm, folder.stage(file.stem().string() + ".h5"));
  const Grid grid = MeshWriter(comm, mesh).write_mesh(data);
  data.close();
  folder.stage(file.filename().string(), xdmf_text({grid}));
  folder.commit();
}

}  // namespace weft

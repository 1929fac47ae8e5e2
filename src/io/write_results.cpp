#include "io/write_results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "base/cores.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "io/checkpoint.hpp"

namespace weft::io {
namespace {

std::string file_of(const Frame& frame) { return fmt::format("solution-{:06}.h5", frame.step); }

}  // namespace

bool is_result_file(const std::string& name) {
  constexpr auto fixed = std::to_array<std::string_view>(
      {"solution.xdmf", "solution.h5", "summary.json",    "case.toml",  "matrix.mtx",
       "rhs.mtx",       "probes.csv",  "convergence.csv", "field.png",  "convergence.png",
       "probes.png",    "surface.csv", "surface.png",     "forces.png", "growth.csv",
       "growth.png",    "history.csv", "reports.png",     "lines.png",  "history.png",
       "report.html",   "adapt.png",   "adapted.xdmf",    "adapted.h5", checkpoint_name});
  constexpr std::string_view step = "solution-";
  const bool is_step = name.starts_with(step) && name.ends_with(".h5") && name.size() >= step.size() + 9 &&
                       name.find_first_not_of("0123456789", step.size()) == name.size() - 3;
  const bool is_line = name.starts_with("line-") && name.ends_with(".csv");
  const bool is_picture = name.starts_with("field-") && name.ends_with(".png");
  return is_step || is_line || is_picture || std::ranges::count(fixed, name) > 0;
}

void spare_foreign_files(OutputFolder& results) {
  const std::filesystem::path& folder = results.path();
  const auto text_of = [&](const char* name, char end) {
    std::string text;
    std::getline(std::ifstream(folder / name), text, end);
    return text;
  };
  const std::string summary = text_of("summary.json", '\0');
  const auto is_listed = [&](const std::string& name) {
    return summary.find('"' + name + '"') != std::string::npos;
  };
  // See MARK in plot/pictures.py.
  const auto names_weft = [&](const std::string& name) {
    std::string start(400, '\0');
    std::ifstream(folder / name).read(start.data(), std::ssize(start));
    return start.find("Drawn by Weft") != std::string::npos;
  };
  const bool is_marked = text_of("case.toml", '\n') == resolved_case_title;
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder, no_folder)) {
    const std::string name = entry.path().filename().string();
    if (!is_result_file(name) || name.starts_with("solution.") || name == "summary.json" ||
        name == checkpoint_name)
      continue;
    if ((name == "history.csv" && text_of("history.csv", '\0').find(",mean(") == std::string::npos) ||
        (name.starts_with("line-") && !is_listed(name)) ||
        (name.starts_with("adapted") && !is_listed("adapted.xdmf")) ||
        (name.starts_with("field-") && !names_weft(name)) ||
        ((name == "history.png" || name == "adapt.png" || name == "report.html") && !names_weft(name)) ||
        ((name == "reports.png" || name == "lines.png") && !is_listed(entry.path().stem().string()) &&
         !names_weft(name))) {
      results.spare(name);
      continue;
    }
    if (is_marked) continue;
    throw InputError(
        "{} was not written by Weft, but has the name of a result and would be lost. Choose another folder "
        "with -o.",
        entry.path().string());
  }
}

FieldWriter::FieldWriter(const Comm& comm, const mesh::Mesh& mesh, OutputFolder& folder)
    : comm_(comm),
      writer_(comm, mesh),
      folder_(folder),
      mesh_file_(Hdf5File::create(comm, folder.stage("solution.h5"))),
      mesh_grid_(writer_.write_mesh(mesh_file_)) {}

void FieldWriter::write_fields(Hdf5File& file, const std::vector<Field>& fields) const {
  for (const Field& field : fields)
    writer_.write_field(file, "/" + field.name, field.on_cells, field.values, field.width);
  file.close();
}

Grid FieldWriter::grid_with(const std::vector<Field>& fields, const std::string& file) const {
  Grid grid = mesh_grid_;
  for (const Field& field : fields) {
    const GlobalIndex rows = field.on_cells ? grid.cells : grid.geometry.rows;
    grid.attributes.push_back({field.name, field.on_cells, {file, "/" + field.name, rows, field.width}});
  }
  return grid;
}

void FieldWriter::write_steady(const std::vector<Field>& fields) {
  write_fields(mesh_file_, fields);
  folder_.stage("solution.xdmf", xdmf_text(grid_with(fields, "solution.h5")));
}

void FieldWriter::write_step(const Frame& frame, const std::vector<Field>& fields) {
  mesh_file_.close();
  Hdf5File file = Hdf5File::create(comm_, folder_.stage(file_of(frame)));
  write_fields(file, fields);
  add_frame(frame, fields);
}

void FieldWriter::start_step(const Frame& frame, const std::vector<Field>& fields) {
  finish_step();
  mesh_file_.close();
  Hdf5File file = Hdf5File::create(comm_, folder_.stage(file_of(frame)));
  std::vector<std::pair<GlobalIndex, Array<double>>> pieces;
  for (const Field& field : fields) {
    Array<double> values = writer_.arranged(field.on_cells, field.values, field.width);
    const GlobalIndex place =
        file.set_up<double>("/" + field.name, count_of(values) / field.width, field.width);
    pieces.emplace_back(place, std::move(values));
  }
  file.close();
  add_frame(frame, fields);
  writing_ = std::async(std::launch::async, [path = file.path(), pieces = std::move(pieces)] {
    unpin_thread();
    for (const auto& [place, values] : pieces) write_at(path, place, std::as_bytes(std::span(values)));
  });
}

bool FieldWriter::step_is_written() const {
  return !comm_.any(writing_.valid() &&
                    writing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
}

void FieldWriter::finish_step() {
  if (writing_.valid()) writing_.get();
}

void FieldWriter::add_frame(const Frame& frame, const std::vector<Field>& fields) {
  if (!frames_.empty() && frames_.back().step == frame.step) {
    frames_.pop_back();
    listed_ = 0;
  }
  frames_.push_back(frame);
  stage_series(fields);
}

void FieldWriter::resume(const std::vector<Frame>& frames, const std::vector<Field>& fields) {
  mesh_file_.close();
  std::set<std::string> names;
  for (const Frame& frame : frames) {
    if (std::error_code absent; !exists(folder_.path() / file_of(frame), absent)) continue;
    frames_.push_back(frame);
    names.insert(file_of(frame));
  }
  folder_.keep([names](const std::string& name) { return names.contains(name); });
  if (comm_.any(!frames_.empty())) stage_series(fields);
}

void FieldWriter::stage_series(const std::vector<Field>& fields) {
  if (!comm_.is_root()) return;
  if (listed_ == 0) series_ = series_beginning;
  for (; listed_ < frames_.size(); ++listed_) {
    Grid grid = grid_with(fields, file_of(frames_[listed_]));
    grid.time = frames_[listed_].time;
    series_ += series_entry(grid);
  }
  folder_.stage_growing("solution.xdmf", series_, series_ending);
}

void stage_mesh_file(const Comm& comm, const mesh::Mesh& mesh, const std::filesystem::path& name,
                     OutputFolder& folder) {
  Hdf5File data = Hdf5File::create(comm, folder.stage(name.stem().string() + ".h5"));
  const Grid grid = MeshWriter(comm, mesh).write_mesh(data);
  data.close();
  folder.stage(name.string(), xdmf_text(grid));
}

void write_mesh_file(const Comm& comm, const mesh::Mesh& mesh, const std::filesystem::path& file) {
  const std::filesystem::path parent = file.has_parent_path() ? file.parent_path() : ".";
  OutputFolder folder(comm, parent, file.stem().string(), [](const std::string& /*name*/) { return false; },
                      {});
  stage_mesh_file(comm, mesh, file.filename(), folder);
  folder.commit();
}

}  // namespace weft::io

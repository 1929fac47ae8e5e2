#pragma once

#include <set>
#include <string>

#include "io/gmsh_stream.hpp"
#include "mesh/field_slice.hpp"

namespace weft::io {

/// Collects the last step of one view from a Gmsh file's sections of data.
class GmshView {
 public:
  explicit GmshView(std::string name) : name_(std::move(name)) {}

  /// Returns false, with the section only begun, if it is of another view.
  bool read_section(GmshStream& in, std::string_view section);

  /// The view on the file's mesh, whose vertices have those numbers.
  mesh::FieldSlice on(mesh::MeshSlice mesh, std::span<const std::uint64_t> node_numbers) &&;

 private:
  std::string name_;
  std::set<std::string> others_;
  std::optional<std::int32_t> step_;
  bool on_cells_ = false;
  int components_ = 1;
  Array<std::uint64_t> numbers_;
  Array<Point> values_;
};

}  // namespace weft::io

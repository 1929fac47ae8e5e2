#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::io {

/// An array in an HDF5 file, as XDMF refers to it.
struct DataItem {
  std::string file;  ///< relative to the XDMF file
  std::string dataset;
  std::int64_t rows = 0;
  int width = 1;
  bool integer = false;
  int bytes = 8;
};

struct Attribute {
  std::string name;
  bool on_cells = false;
  DataItem data;
};

/// A mesh, with its fields at one time or without a time.
struct Grid {
  DataItem geometry, topology;
  std::string topology_type;
  std::int64_t cells = 0;
  std::vector<Attribute> attributes;
  std::optional<double> time;
};

/// The text of an XDMF file for one grid without a time.
std::string xdmf_text(const Grid& grid);

/// That for a series is its beginning, an entry for each grid, and its ending.
inline constexpr std::string_view series_beginning = R"(<?xml version="1.0"?>
<Xdmf Version="3.0">
  <Domain>
    <Grid Name="series" GridType="Collection" CollectionType="Temporal">
)";
inline constexpr std::string_view series_ending = "    </Grid>\n  </Domain>\n</Xdmf>\n";
std::string series_entry(const Grid& grid);

}  // namespace weft::io

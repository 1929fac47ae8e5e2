#include <gtest/gtest.h>
#include <sys/resource.h>

#include "io/hdf5.hpp"
#include "io/read_field.hpp"
#include "support/mesh_samples.hpp"

namespace weft::samples {
namespace {

const Lines square_elements{"segment: 0 1 [0]", "segment: 3 0 [8]", "triangle 0: 0 1 2 []",
                            "triangle 1: 0 2 3 [5]"};

/// Each rank writes its even share of the rows.
template <class T>
void write_table(Hdf5File& file, const std::string& dataset, const std::vector<T>& table, std::size_t width) {
  const Share share = even_share(world(), static_cast<GlobalIndex>(table.size() / width));
  file.write(dataset, std::span(table).subspan(share.first * width, share.count * width), width);
}

std::string item(std::string_view dataset) {
  return fmt::format(R"(<DataItem Format="HDF">dä ta.h5:/{}</DataItem>)", dataset);
}

std::string grid(std::string_view type, std::string_view cells, std::string_view tags = {},
                 std::string_view points = "points") {
  const std::string attribute =
      fmt::format(R"(<Attribute Name="f" Center="Cell">{}</Attribute>)", item(tags));
  return fmt::format(R"(<Grid><Geometry>{}</Geometry><Topology Type="{}">{}</Topology>{}</Grid>)",
                     item(points), type, item(cells), tags.empty() ? "" : attribute);
}

std::string domain(std::string_view grids) { return fmt::format("<Xdmf><Domain>{}</Domain></Xdmf>", grids); }

std::string series(std::string_view grids) {
  return fmt::format(R"(<Grid GridType="Collection" CollectionType="Temporal">{}</Grid>)", grids);
}

class XdmfOnHdf5 : public testing::Test {
 protected:
  /// Writes the datasets of two tetrahedra, and leaves the file open for more.
  Hdf5File begin_data() const {
    world().sync();
    Hdf5File file = Hdf5File::create(world(), scratch.path() / "dä ta.h5");
    write_table<double>(file, "/points", {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1.5}, 3);
    write_table<double>(file, "/moved", {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 2}, 3);
    write_table<GlobalIndex>(file, "/cells", {0, 1, 2, 3, 1, 2, 3, 4}, 4);
    write_table<Index>(file, "/shuffled", {4, 3, 2, 1, 1, 0, 2, 3}, 1);
    write_table<Index>(file, "/mixed", {4, 0, 1, 2, 6, 1, 2, 3, 4}, 1);
    write_table<Index>(file, "/facets", {0, 1, 2, 2, 3, 4}, 3);
    write_table<Index>(file, "/stray", {0, 1, 2, 4, 1, 2, 3, 4}, 4);
    write_table<Index>(file, "/outside", {0, 1, 2, 3, 1, 2, 3, 5}, 4);
    write_table<Index>(file, "/tags", {0, 6}, 1);
    return file;
  }

  void write_native(std::string_view groups, Index facet_label = 2) const {
    Hdf5File file = begin_data();
    write_table<std::uint8_t>(file, "/mesh/groups", {groups.begin(), groups.end()}, 1);
    write_table<Index>(file, "/mesh/tetrahedron/vertices", {0, 1, 2, 3, 1, 2, 3, 4}, 4);
    write_table<Index>(file, "/mesh/tetrahedron/labels", {0, 1}, 1);
    write_table<GlobalIndex>(file, "/mesh/prism/vertices", {0, 1, 2, 3, 4, 0}, 6);
    write_table<Index>(file, "/mesh/prism/labels", {1}, 1);
    write_table<Index>(file, "/mesh/triangle/vertices", {0, 1, 2}, 3);
    write_table<Index>(file, "/mesh/triangle/labels", {facet_label}, 1);
    file.close();
  }

  MeshSlice read(std::string_view grids, std::string_view facet_grids = {}) const {
    return read_mesh(world(), scratch.write("a.xdmf", domain(grids)),
                     facet_grids.empty() ? "" : scratch.write("facets.xdmf", domain(facet_grids)));
  }

  testing::AssertionResult refused(std::string_view grids, std::string_view facet_grids,
                                   std::string_view part) const {
    return contains(refusal([&] { read(grids, facet_grids); }), part);
  }

  Scratch scratch;
  std::string cells = grid("Tetrahedron", "cells");
};

TEST(Xdmf, ReadsTagGridsThroughIncludesAndReferences) {
  const MeshSlice mesh = read_text("a.xdmf", xdmf_square);
  EXPECT_EQ(mesh.dimension, 2);
  EXPECT_EQ(points_of(mesh), (std::vector<Point>{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}));
  EXPECT_EQ(elements_of(mesh), square_elements);
  const std::string by_position =
      replaced(xdmf_square, "xpointer(/Xdmf/Domain/Grid/Geometry)", "element(/1/1/1/2)");
  EXPECT_EQ(elements_of(read_text("a.xdmf", by_position)), square_elements);
}

TEST(Xdmf, UntidyFilesGiveTheSameMesh) {
  const std::string text = untidy(replaced(xdmf_square, " 1.0", "\t+1.0"));
  EXPECT_EQ(elements_of(read_text("Gitter ä.XDMF", text)), square_elements);
}

TEST(Xdmf, ReadsAMixedTopology) {
  EXPECT_EQ(elements_of(read_text("a.xdmf", xdmf_mixed)),
            (Lines{"prism 0: 0 2 1 3 5 4 [3]", "tetrahedron 1: 3 5 4 6 [4]", "triangle: 0 1 2 [2]"}));
}

TEST(Xdmf, FaultsAreNamedWithTheirLine) {
  const auto refused = [](std::string_view from, std::string_view to, std::string_view part) {
    return is_refused("a.xdmf", replaced(xdmf_square, from, to), part);
  };
  EXPECT_TRUE(refused("0 2 3<", "0 2 4<", "a.xdmf:4: element 1 uses vertex 4"));
  EXPECT_TRUE(refused("\"2 3\"", "\"2000000000000 3\"", "a.xdmf:5: the dimensions are"));
  EXPECT_TRUE(refused("1.0 0 1.0 1.0", "1.0 0 x 1.0", "a.xdmf:7: expected a number"));
  EXPECT_TRUE(refused("1.0 0 1.0 1.0", "1.0 0 nan 1.0", "vertex or cell 2 has a component that is nan"));
  EXPECT_TRUE(refused("\"Triangle\"", "\"3DCoRectMesh\"", "a.xdmf:4: elements of type"));
  EXPECT_TRUE(refused("Grid[1]", "Grid[3]", "a.xdmf:13: the references run in a circle"));
  EXPECT_TRUE(refused("Grid[1]", "Grid[", "is not an XPath"));
}

TEST_F(XdmfOnHdf5, EachRankReadsItsShare) {
  begin_data().close();
  const MeshSlice mesh = read(grid("Tetrahedron", "cells", "tags"), grid("Triangle", "facets", "tags"));
  EXPECT_EQ(count_of(mesh.points), even_share(world(), 5).count);
  EXPECT_EQ(mesh.blocks[Shape::tetrahedron].size(), even_share(world(), 2).count);
  EXPECT_EQ(mesh.blocks[Shape::triangle].size(), even_share(world(), 2).count);
  EXPECT_EQ(points_of(mesh), two_tetrahedra);
  EXPECT_EQ(elements_of(mesh), (Lines{"tetrahedron 0: 0 1 2 3 [0]", "tetrahedron 1: 1 2 3 4 [6]",
                                      "triangle: 0 1 2 [0]", "triangle: 2 3 4 [6]"}));
}

TEST_F(XdmfOnHdf5, TagsFindTheirCellsOnAnyRank) {
  begin_data().close();
  EXPECT_EQ(elements_of(read(cells + grid("Tetrahedron", "shuffled", "tags"))),
            (Lines{"tetrahedron 0: 0 1 2 3 [6]", "tetrahedron 1: 1 2 3 4 [0]"}));
  EXPECT_EQ(elements_of(read(cells + grid("Tetrahedron", "cells", "tags"))),
            (Lines{"tetrahedron 0: 0 1 2 3 [0]", "tetrahedron 1: 1 2 3 4 [6]"}));
}

TEST_F(XdmfOnHdf5, ATimeSeriesGivesItsFirstMesh) {
  begin_data().close();
  EXPECT_EQ(elements_of(read(series(grid("Mixed", "mixed", "tags") + cells))),
            (Lines{"tetrahedron 0: 1 2 3 4 [6]", "triangle: 0 1 2 [0]"}));
}

TEST_F(XdmfOnHdf5, DataThatDoNotFitAreRefused) {
  EXPECT_TRUE(refused(cells, {}, "dä ta.h5: cannot be read"));
  begin_data().close();
  EXPECT_TRUE(refused(grid("Tetrahedron", "none"), {}, "/none is missing"));
  EXPECT_TRUE(refused(grid("Tetrahedron", "outside"), {}, "element 1 uses vertex 5"));
  EXPECT_TRUE(refused(grid("Tetrahedron", "facets"), {}, "not rows of 4"));
  EXPECT_TRUE(refused(grid("Tetrahedron", "cells", "mixed"), {}, "9 tags for 2 elements"));
  EXPECT_TRUE(refused(cells + grid("Tetrahedron", "stray", "tags"), {}, "cells that the mesh does not have"));
  EXPECT_TRUE(
      refused(cells, grid("Triangle", "facets", "tags", "moved"), "facets.xdmf:1: the vertices are not"));
  EXPECT_TRUE(refused(cells, grid("Triangle", "facets"), "facets.xdmf:1: no grid tags the facets"));
  EXPECT_TRUE(refused(R"(<Grid GridType="Collection">)" + cells + cells + "</Grid>", {}, "in 2 pieces"));
}

TEST_F(XdmfOnHdf5, WeftsOwnFilesKeepTheirGroups) {
  constexpr std::string_view groups = R"({"format":1,"labels":[[0,1],[],[2]],"groups":[
      {"dimension":3,"number":7,"name":""},{"dimension":3,"number":null,"name":"a/<b>"},
      {"dimension":2,"number":null,"name":"base"}]})";
  write_native(groups);
  EXPECT_EQ(elements_of(read(series(cells))),
            (Lines{"prism 2: 0 2 1 3 0 4 []", "tetrahedron 0: 0 1 2 3 [7, a/<b>]",
                   "tetrahedron 1: 1 2 3 4 []", "triangle: 0 1 2 [base]"}));
  for (const Index label : {-1, 0, 3}) {
    write_native(groups, label);
    EXPECT_TRUE(refused(cells, {}, "/mesh/triangle/labels does not fit"));
  }
  write_native(replaced(groups, "[2]", "[3]"));
  EXPECT_TRUE(refused(cells, {}, "/mesh/groups is damaged"));
  write_native(R"({"format":2})");
  EXPECT_TRUE(refused(cells, {}, "dä ta.h5: the mesh is in format 2"));
}

TEST_F(XdmfOnHdf5, AFieldComesFromTheLastStep) {
  begin_data().close();
  const auto step = [](std::string_view values) {
    return fmt::format(R"x(<Grid><xi:include xpointer="xpointer(/Xdmf/Domain/Grid[1]/*)"/>
        <Attribute Name="flow" AttributeType="Vector">{}</Attribute></Grid>)x",
                       values);
  };
  const std::string flat = "<DataItem>1 2 3 4 5 6 7 8 9 10</DataItem>";
  const auto field = [&](const std::string& steps, const std::string& name) {
    return read_vector_field(world(), scratch.write("flow.xdmf", domain(cells + series(steps))), name);
  };

  const VectorFieldSlice moved = field(step(flat) + step(item("moved")), "flow");
  EXPECT_EQ(world().all_gather(moved.points), two_tetrahedra);
  EXPECT_EQ(world().all_gather(moved.values).back(), (Point{1, 1, 2}));
  EXPECT_EQ(world().all_gather(field(step(flat), "flow").values).back(), (Point{9, 10, 0}));
  EXPECT_TRUE(contains(refusal([&] { field(step(flat), "wind"); }), "no field \"wind\". It has: flow."));
  EXPECT_TRUE(contains(refusal([&] { field(step(item("tags")), "flow"); }), "2 numbers for 5 vertices"));
}

TEST(Hdf5, AFileThatCannotBeMadeFailsOnAllRanks) {
  const Scratch scratch;
  EXPECT_THROW(Hdf5File::create(world(), scratch.path() / "no folder" / "a.h5"), RunError);
}

TEST(Hdf5, LackOfRoomFailsOnAllRanks) {
  const Scratch scratch;
  Hdf5File file = Hdf5File::create(world(), scratch.path() / "a.h5");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{100'000, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &tight);
  EXPECT_THROW(write_table(file, "/large", std::vector<double>(100'000), 1), RunError);
  setrlimit(RLIMIT_FSIZE, &usual);
}

TEST(Hdf5, AnErrorOnOneRankLeavesNoneWaiting) {
  const Scratch scratch;
  const std::string message = refusal([&] {
    Hdf5File file = Hdf5File::create(world(), scratch.path() / "a.h5");
    write_table<double>(file, "/nothing", {}, 3);
    if (world().rank() == world().size() - 1) throw InputError("alone");
    write_table<double>(file, "/one", {1}, 1);
    file.close();
  });
  EXPECT_EQ(message, "alone");
}

}  // namespace
}  // namespace weft::samples

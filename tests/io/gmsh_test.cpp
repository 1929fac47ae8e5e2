#include <gtest/gtest.h>

#include "support/mesh_samples.hpp"

namespace weft::samples {
namespace {

const Lines sample_elements{"tetrahedron 7: 0 1 2 3 [hot part, all]", "tetrahedron 9: 1 2 3 4 [all]",
                            "triangle: 0 1 2 [base]"};

std::string sample(std::string_view version) { return GmshSample({version}).text(); }

/// A version 2 file of these elements on the corners of a square.
std::string square_with(const Lines& elements, std::string_view names = {}) {
  return fmt::format(
      "$MeshFormat\n2 0 8\n$EndMeshFormat\n{}$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 1 1 0\n4 0 1 0\n$EndNodes\n"
      "$Elements\n{}\n{}\n$EndElements\n",
      names, elements.size(), fmt::join(elements, "\n"));
}

Lines elements_in(std::string_view text) { return elements_of(read_text("a.msh", text)); }

TEST(Gmsh, EveryVersionAndEncodingGivesTheSameMesh) {
  for (const GmshFormat& format : gmsh_formats) {
    const MeshSlice mesh = read_text("a.msh", GmshSample(format).text());
    EXPECT_EQ(mesh.dimension, 3);
    EXPECT_EQ(mesh.groups.size(), 3);
    EXPECT_EQ(points_of(mesh), two_tetrahedra);
    EXPECT_EQ(elements_of(mesh), sample_elements);
  }
}

TEST(Gmsh, NodesMayHaveAnyNumbers) {
  for (const GmshFormat& format : gmsh_formats) {
    EXPECT_EQ(elements_in(GmshSample(format, {9, 3, 20, 4, 1}).text()), sample_elements);
    EXPECT_EQ(elements_in(GmshSample(format, {2'000'000'000, 3, 70'000, 4, 0}).text()), sample_elements);
    EXPECT_TRUE(is_refused("a.msh", GmshSample(format, {1, 2, 3, 2, 5}).text(), "node 2 is defined twice"));
    EXPECT_TRUE(
        is_refused("a.msh", GmshSample(format, {900, 2, 3, 4, 900}).text(), "node 900 is defined twice"));
  }
  EXPECT_EQ(elements_in(GmshSample({"4.1", true}, {~0ULL, 0, 1ULL << 40, 2, 3}).text()), sample_elements);
}

TEST(Gmsh, UntidyFilesGiveTheSameMesh) {
  for (const std::string_view version : {"2.2", "4", "4.1"}) {
    const std::string text = "$Comments\n$Nodes are below\n$EndComments\n" +
                             replaced(sample(version), " 1.5", "\t+1.5e+0") + "$NodeData\n1\n$EndNodeData";
    const MeshSlice mesh = read_text("wärme senke.MSH", untidy(text));
    EXPECT_EQ(points_of(mesh), two_tetrahedra);
    EXPECT_EQ(elements_of(mesh), sample_elements);
  }
}

TEST(Gmsh, ElementaryTagsStandInForPhysicalOnes) {
  EXPECT_EQ(elements_in(square_with({"1 15 2 6 1 1", "2 1 2 0 4 1 2", "3 2 2 0 5 1 2 3", "4 2 0 1 3 4"})),
            (Lines{"segment: 0 1 [4]", "triangle 3: 0 1 2 [5]", "triangle 4: 0 2 3 []"}));
}

TEST(Gmsh, UntaggedCellsStayAndUntaggedFacetsGo) {
  EXPECT_EQ(elements_in(square_with({"1 1 2 0 4 1 2", "2 1 4 -3 4 1 2 2 3", "3 3 2 0 5 1 2 3 4"})),
            (Lines{"quadrilateral 3: 0 1 2 3 []", "segment: 1 2 [3]"}));
}

TEST(Gmsh, NamesMayRepeatAndMayLackADimension) {
  const MeshSlice mesh =
      read_text("a.msh", square_with({"1 2 1 1 1 2 3", "2 2 1 2 1 3 4"},
                                     "$PhysicalNames\n2\n1 \"铜 1\"\n2 \"铜 1\"\n$EndPhysicalNames\n"));
  EXPECT_EQ(mesh.groups.size(), 2);
  EXPECT_EQ(elements_of(mesh), (Lines{"triangle 1: 0 1 2 [铜 1]", "triangle 2: 0 2 3 [铜 1]"}));
}

TEST(Gmsh, HigherOrderCellsAreReadByTheirCorners) {
  EXPECT_EQ(elements_in(square_with({"1 8 1 2 1 2 4", "2 9 1 1 1 2 3 4 4 4"})),
            (Lines{"segment: 0 1 [2]", "triangle 2: 0 1 2 [1]"}));
}

TEST(Gmsh, CutsAndGhostsOfPartitionsAreLeftOut) {
  EXPECT_EQ(elements_in(R"($MeshFormat
4.1 0 8
$EndMeshFormat
$PartitionedEntities
2
1 9 2
0 1 2 0
5 2 1 2 1 2 0 0 0 1 1 0 1 30 0
2 2 1 1 1 0 0 0 1 1 0 1 30 0
3 2 1 1 2 0 0 0 1 1 0 1 30 0
$EndPartitionedEntities
$Nodes
1 4 1 4
2 2 0 4
1 2 3 4
0 0 0 1 0 0 1 1 0 0 1 0
$EndNodes
$Elements
4 4 1 3
1 5 1 1
3 1 3
2 2 2 1
1 1 2 3
2 3 2 1
2 1 3 4
2 9 2 1
1 1 2 3
$EndElements
)"),
            (Lines{"triangle 1: 0 1 2 [30]", "triangle 2: 0 2 3 [30]"}));
}

TEST(Gmsh, FaultsAreNamedWithTheirPlace) {
  const std::string good = square_with({"1 2 0 1 2 3"});
  const auto refused = [&](std::string_view from, std::string_view to, std::string_view part) {
    return is_refused("a.msh", replaced(good, from, to), part);
  };
  EXPECT_TRUE(refused("3 1 1 0", "3 1 nan 0", "a.msh:8: a coordinate is nan"));
  EXPECT_TRUE(refused("3 1 1 0", "3 1 0,5 0", "a.msh:8: expected a coordinate but found \"0,5\""));
  EXPECT_TRUE(refused("0 1 2 3", "0 1 2 8", "a.msh:13: element 1 uses node 8"));
  EXPECT_TRUE(refused("1 2 0 1 2 3", "1 34 0 1 2 3", "a.msh:13: element type 34"));
  EXPECT_TRUE(refused("$Nodes\n4", "$Nodes\n4000000000000", "a.msh:5: 4000000000000 nodes cannot fit"));
  EXPECT_TRUE(refused("1 2 0 1 2 3", "1 1 0 1 2", "Physical Volume"));
  EXPECT_TRUE(refused("2 0 8", "3 0 8", "version 3"));
  EXPECT_TRUE(is_refused("a.msh", replaced(sample("4.1"), "base", "b\xe4se"),
                         "a.msh:6: the name \"b?se\" is not valid UTF-8"));

  std::string binary = GmshSample({"4.1", true}).text();
  binary[binary.rfind("\n$EndElements") - 4] = 1;
  EXPECT_TRUE(is_refused("a.msh", binary, "a.msh: byte "));
  EXPECT_TRUE(is_refused("a.msh", binary, "element 9 uses node"));
}

TEST(Gmsh, OtherKindsOfFileAreRecognised) {
  using namespace std::string_view_literals;
  EXPECT_TRUE(is_refused("a.msh", "$NOD\n0\n$ENDNOD\n", "version 1"));
  EXPECT_TRUE(is_refused("a.msh", "(0 \"grid\")\n", "Fluent"));
  EXPECT_TRUE(is_refused("a.msh", "\xff\xfe$\0M\0"sv, "UTF-16"));
  EXPECT_TRUE(is_refused("a.msh", "", "empty"));
  EXPECT_TRUE(is_refused("a.geo", "Point(1) = {0, 0, 0};", "is no mesh yet"));
  EXPECT_TRUE(contains(refusal([] { read_mesh(world(), "no such.msh"); }), "no such.msh"));
}

}  // namespace
}  // namespace weft::samples

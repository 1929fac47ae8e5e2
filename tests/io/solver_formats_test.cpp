#include <gtest/gtest.h>

#include "base/point.hpp"
#include "support/deck_samples.hpp"
#include "support/mesh_samples.hpp"

namespace weft::samples {
namespace {

TEST(Abaqus, InstancesArePlacedAndKeepTheirSets) {
  for (const std::string& text : {std::string(abaqus_square), untidy(abaqus_square)}) {
    const MeshSlice mesh = read_text("a.inp", text);
    EXPECT_EQ(
        elements_of(mesh),
        (Lines{"segment: 0 1 [A.Base]", "segment: 0 1 [Base]", "segment: 0 1 [skin]", "segment: 1 2 [skin]",
               "segment: 4 5 [B.Base]", "segment: 4 5 [Base]", "segment: 6 7 [the, lid]",
               "triangle 7: 0 1 2 [A, A.Steel, Steel]", "triangle 7: 4 5 6 [B, B.Steel, Steel]",
               "triangle 9: 0 2 3 [A, A.Steel, Steel]", "triangle 9: 4 6 7 [B, B.Steel, Steel]"}));
    EXPECT_LT(length(points_of(mesh)[6] - Point{-1, 4, 0}), 1e-14);
    EXPECT_FALSE(mesh.axisymmetric);
  }
  EXPECT_TRUE(read_text("a.inp", replaced(abaqus_square, "DC2D3", "DCAX3")).axisymmetric);
}

TEST(Abaqus, AnIncludedFileMayHoldOnlyData) {
  const Scratch scratch;
  scratch.write("nodes.inc", "1, 0., 0.\n2, 1., 0.\n3, 1., 1.\n");
  for (const char* start : {"*Node\n*Include, input=nodes.inc\n", "*NODE, INPUT=\"nodes.inc\"\n"}) {
    const std::filesystem::path file =
        scratch.write("a.inp", start + std::string("*Element, type=CPS4\n1, 1, 2, 3, 3\n"));
    EXPECT_EQ(elements_of(read_mesh(world(), file)), Lines{"triangle 1: 0 1 2 []"});
  }
}

TEST(Abaqus, MistakesAreNamed) {
  const auto refused = [](std::string_view from, std::string_view to, std::string_view part) {
    return is_refused("a.inp", replaced(abaqus_square, from, to), part);
  };
  EXPECT_TRUE(refused("9, 1, 3, 4", "9, 1, 3, 5", "element 9 uses node 5"));
  EXPECT_TRUE(refused("9, 1, 3, 4", "9, 1, 3", "too few nodes"));
  EXPECT_TRUE(refused("9, 1, 3, 4", "9, 1, 3, 4, 2", "a.inp:13: element 9 has too many"));
  EXPECT_TRUE(refused("4, 0., 1.", "3, 0., 1.", "two nodes have the number 3"));
  EXPECT_TRUE(refused("_lid, S2", "_lip, S2", "no set \"_lip\""));
  EXPECT_TRUE(refused("_lid, S2", "_lid, S4", "side S4"));
  EXPECT_TRUE(is_refused("a.inp", "*Node\r1, 0., 0.\r", "carriage returns alone"));
  EXPECT_TRUE(refused("*Heading", "*Ngen", "makes or moves nodes"));
  EXPECT_TRUE(refused("*Heading", "*Include, input=b.inp", "is not there"));
  EXPECT_TRUE(refused("*Heading", "*Include, input=a.inp", "includes itself"));
  EXPECT_TRUE(is_refused("a.inp", "*Nset, nset=a, generate\n1, 2000000000\n", "entries for each line"));
}

TEST(Nastran, AllWidthsOfFieldAndACylindricalFrameGiveTheSquare) {
  for (const std::string& text : {std::string(nastran_square), untidy(nastran_square)}) {
    const MeshSlice mesh = read_text("a.bdf", text);
    EXPECT_EQ(elements_of(mesh),
              (Lines{"segment: 0 1 [40]", "triangle 7: 0 1 2 [20]", "triangle 9: 0 2 3 [30]"}));
    const std::vector<Point> expected{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}};
    for (int i = 0; const Point& point : points_of(mesh)) EXPECT_LT(length(point - expected[i++]), 1e-15);
  }
  EXPECT_TRUE(is_refused("a.bdf", replaced(nastran_square, "ENDDATA", ""), "cut short"));
  EXPECT_TRUE(is_refused("a.bdf", replaced(nastran_square, "CORD2C", "CORD1C"), "coordinate system 5"));
}

TEST(Nastran, ANodeThatIsLeftOutIsMidway) {
  const MeshSlice mesh =
      read_text("a.nas", "GRID,1\nGRID,2,,2.\nGRID,3,,0.,2.\nGRID,4,,1.2,1.2\nCTRIA6,1,1,1,2,3,,4\n");
  const std::vector<Point> points = points_of(mesh);
  ASSERT_EQ(points.size(), 6);
  EXPECT_EQ(points[4][0] + points[5][0], 1);
  EXPECT_EQ(points[4][1] + points[5][1], 1);
}

TEST(Unv, AGroupOfNodesIsTheOuterFacesThatItCovers) {
  for (const std::string& text : {std::string(unv_square), untidy(unv_square)}) {
    EXPECT_EQ(elements_of(read_text("a.unv", text)),
              (Lines{"segment: 0 1 [hot part]", "segment: 2 3 [corner]", "segment: 3 0 [corner]",
                     "triangle 7: 0 1 2 [hot part]", "triangle 9: 0 2 3 []"}));
  }
  EXPECT_TRUE(is_refused("a.unv", unv_square.substr(0, unv_square.size() - 7), "cut short"));
}

TEST(Vtu, TagsNameCellsAndFacets) {
  EXPECT_EQ(elements_of(read_text("a.vtu", vtu_square)),
            (Lines{"segment: 0 1 [40]", "triangle 0: 0 1 2 [20]", "triangle 1: 0 2 3 [30]"}));
  EXPECT_TRUE(is_refused("a.vtu", replaced(vtu_square, "0 2 3 0 1<", "0 2 4 0 1<"), "cell 1 uses point 4"));
  EXPECT_TRUE(
      is_refused("a.vtu", replaced(vtu_square, "Points=\"4", "Points=\"2000000000"), "has 12 numbers"));
}

}  // namespace
}  // namespace weft::samples

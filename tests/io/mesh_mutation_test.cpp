#include <gtest/gtest.h>
#include <netcdf.h>

#include <cmath>
#include <map>
#include <random>

#include "io/hdf5.hpp"
#include "io/text.hpp"
#include "support/deck_samples.hpp"
#include "support/mesh_samples.hpp"

namespace weft::samples {
namespace {

struct Sample {
  std::string name, text;
};

std::vector<Sample> all_samples() {
  std::vector<Sample> all{{"a.su2", std::string(su2_square)},
                          {"a.xdmf", std::string(xdmf_square)},
                          {"a.xdmf", std::string(xdmf_mixed)}};
  for (const GmshFormat& format : gmsh_formats) all.push_back({"a.msh", GmshSample(format).text()});
  return all;
}

using Tables = std::map<std::string, std::vector<GlobalIndex>>;

/// A tetrahedron with one face in a group.
const Tables med_tables{{"ENS_MAA/m/s/NOE/COO", {0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}},
                        {"ENS_MAA/m/s/NOE/FAM", {0, 0, 0, 1}},
                        {"ENS_MAA/m/s/MAI/TE4/NOD", {1, 2, 3, 4}},
                        {"ENS_MAA/m/s/MAI/TE4/NUM", {7}},
                        {"ENS_MAA/m/s/MAI/TE4/FAM", {0}},
                        {"ENS_MAA/m/s/MAI/TR3/NOD", {1, 2, 3}},
                        {"ENS_MAA/m/s/MAI/TR3/FAM", {0}},
                        {"FAS/m/ELEME/f/GRO/NOM", {'a'}},
                        {"FAS/m/NOEUD/g/GRO/NOM", {'b'}}};

void write_med(const std::filesystem::path& path, const Tables& tables) {
  Hdf5File file = Hdf5File::create(Comm(MPI_COMM_SELF), path);
  for (const auto& [name, values] : tables) file.write<GlobalIndex>(name, values, 1);
  file.close();
}

/// Likewise. The length of a table called num_ is a dimension, and the type of element is that of "type".
const Tables exodus_tables{{"num_dim", {0, 0, 0}},
                           {"num_nodes", {0, 0, 0, 0}},
                           {"num_nod_per_el1", {0, 0, 0, 0}},
                           {"type", {'T', 'E', 'T'}},
                           {"coord", {0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}},
                           {"connect1", {1, 2, 3, 4}},
                           {"elem_num_map", {7}},
                           {"eb_prop1", {1}},
                           {"ss_prop1", {1}},
                           {"elem_ss1", {1}},
                           {"side_ss1", {4}},
                           {"ns_prop1", {2}},
                           {"node_ns1", {1, 2, 4}}};

void write_exodus(const std::filesystem::path& path, const Tables& tables) {
  int file = 0;
  ASSERT_EQ(nc_create(path.c_str(), NC_64BIT_DATA, &file), NC_NOERR);
  std::map<std::string, int> variables;
  for (const auto& [name, values] : tables) {
    int dimension = 0;
    if (values.empty()) continue;
    nc_def_dim(file, name.c_str(), values.size(), &dimension);
    nc_def_var(file, name.c_str(), NC_INT64, 1, &dimension, &variables[name]);
  }
  const std::string type(tables.at("type").begin(), tables.at("type").end());
  if (variables.contains("connect1"))
    nc_put_att_text(file, variables["connect1"], "elem_type", type.size(), type.data());
  nc_enddef(file);
  for (const auto& [name, variable] : variables) nc_put_var(file, variable, tables.at(name).data());
  ASSERT_EQ(nc_close(file), NC_NOERR);
}

/// Whether a whole mesh keeps the promises of `MeshSlice`.
bool is_valid(const MeshSlice& mesh) {
  bool valid = mesh.dimension == 2 || mesh.dimension == 3;
  for (const Point& point : mesh.points)
    valid &= std::ranges::all_of(point, [](double x) { return std::isfinite(x); });
  for (const mesh::Group& group : mesh.groups) valid &= is_utf8(group.name) && !group.title().empty();
  Index cells = 0;
  for (const Block<GlobalIndex>& block : mesh.blocks) {
    const int dimension = dimension_of(block.shape);
    if (dimension == mesh.dimension) cells += block.size();
    valid &= block.size() == 0 || dimension == mesh.dimension || dimension == mesh.dimension - 1;
    valid &=
        count_of(block.numbers) == block.size() && count_of(block.vertices) == block.size() * block.corners();
    for (const GlobalIndex vertex : block.vertices) valid &= vertex >= 0 && vertex < count_of(mesh.points);
    for (const Index label : block.labels) {
      const std::vector<Index>& groups = mesh.labels.at(label).groups;
      valid &= std::ranges::is_sorted(groups) && (dimension == mesh.dimension || !groups.empty());
      for (const Index group : groups) valid &= mesh.groups.at(group).dimension == dimension;
    }
  }
  return valid && cells > 0;
}

/// Each rank tries files of its own, so that thousands of them take no collective call.
class MeshMutation : public testing::Test {
 protected:
  MeshMutation() { std::filesystem::create_directory(folder); }

  void put(const std::string& name, std::string_view text) const {
    std::filesystem::remove(folder / name);  // Some file systems flush a file that is overwritten.
    write_file(folder / name, text);
  }

  /// Whether the file is read. Either the mesh must be valid, or the refusal must name the file.
  bool accepts(const std::string& name) const {
    try {
      EXPECT_TRUE(is_valid(read_mesh(alone, folder / name)));
      return true;
    } catch (const InputError& error) {
      EXPECT_TRUE(contains(error.what(), folder.string()));
      EXPECT_TRUE(is_utf8(error.what()));
      return false;
    }
  }

  std::string mutated(std::string text) {
    static const Lines words{"0",
                             "1",
                             "-1",
                             "3",
                             "15",
                             "2147483647",
                             "-2147483648",
                             "4294967296",
                             "9223372036854775807",
                             "18446744073709551615",
                             "1e999",
                             "nan",
                             "\"",
                             "\n",
                             "$",
                             ""};
    for (std::size_t left = 1 + below(3); left > 0 && !text.empty(); --left) {
      const std::size_t at = below(text.size());
      const std::size_t digit = std::min(text.find_first_of("0123456789", at), text.size());
      switch (below(6)) {
        case 0: text[at] = static_cast<char>(below(256)); break;
        case 1: text.replace(at, 4, 4, '\xff'); break;
        case 2: text.erase(at, 1 + below(30)); break;
        case 3: text.insert(below(text.size()), text.substr(at, 1 + below(200))); break;
        default: text.replace(digit, 1, words[below(words.size())]);
      }
    }
    return text;
  }

  Tables mutated(Tables tables) {
    static const std::vector<GlobalIndex> numbers{
        0, 1, -1, 2, 4, 5, 7, 200, INT32_MAX, INT32_MIN, 1LL << 32, INT64_MAX, INT64_MIN};
    for (std::size_t left = 1 + below(3); left > 0; --left) {
      std::vector<GlobalIndex>& values =
          std::next(tables.begin(), std::ssize(tables) - 1 - static_cast<int>(below(tables.size())))->second;
      const GlobalIndex number = numbers[below(numbers.size())];
      if (values.empty() || below(3) == 0) {
        values.resize(below(2 * values.size() + 2), number);
      } else {
        values[below(values.size())] = number;
      }
    }
    return tables;
  }

  std::size_t below(std::size_t limit) { return random() % limit; }

  Scratch scratch;
  Comm alone{MPI_COMM_SELF};
  std::filesystem::path folder = scratch.path() / std::to_string(world().rank());
  // --gtest_shuffle with --gtest_repeat tries other files each time.
  std::mt19937 random{static_cast<unsigned>(
      world().rank() + (GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0))};
};

TEST_F(MeshMutation, AFileCutShortAnywhereIsRefused) {
  for (const auto& [name, text] : all_samples()) {
    put(name, text);
    EXPECT_TRUE(accepts(name));
    for (std::size_t length = world().rank(); length + 1 < text.size(); length += world().size()) {
      put(name, text.substr(0, length));
      EXPECT_FALSE(accepts(name)) << text.substr(0, length);
    }
  }
}

TEST_F(MeshMutation, ADamagedFileIsValidOrRefused) {
  // These four do not always show where a file should end.
  std::vector<Sample> samples{{"a.inp", std::string(abaqus_square)},
                              {"a.bdf", std::string(nastran_square)},
                              {"a.unv", std::string(unv_square)},
                              {"a.vtu", std::string(vtu_square)}};
  std::ranges::copy(all_samples(), std::back_inserter(samples));
  for (const auto& [name, text] : samples) {
    for (int trial = 0; trial < 600 && !HasFailure(); ++trial) {
      const std::string damaged = mutated(text);
      SCOPED_TRACE(damaged);
      put(name, damaged);
      accepts(name);
    }
  }
}

TEST_F(MeshMutation, DamagedTablesOfMedAndExodusAreValidOrRefused) {
  for (const auto& [name, tables, write] :
       {std::tuple("a.med", med_tables, &write_med), std::tuple("a.exo", exodus_tables, &write_exodus)}) {
    for (int trial = 0; trial < 400 && !HasFailure(); ++trial) {
      const Tables damaged = mutated(tables);
      SCOPED_TRACE(testing::PrintToString(damaged));
      std::filesystem::remove(folder / name);
      write(folder / name, damaged);
      accepts(name);
    }
    write(folder / name, tables);
    EXPECT_TRUE(accepts(name));
    for (std::size_t length = file_size(folder / name); length > 0;) {
      length -= std::min(length, 1 + below(100));
      resize_file(folder / name, length);
      accepts(name);
    }
  }
}

TEST_F(MeshMutation, DamagedDataInHdf5AreValidOrRefused) {
  const std::string xml = R"(<Xdmf><Domain><Grid>
      <Geometry Type="XY"><DataItem Format="HDF" Dimensions="3 2">a.h5:/points</DataItem></Geometry>
      <Topology Type="Triangle"><DataItem Format="HDF">a.h5:/mesh/triangle/vertices</DataItem></Topology>
      </Grid></Domain></Xdmf>)";
  const std::string groups =
      R"({"format":1,"groups":[{"dimension":2,"number":1,"name":"a"}],"labels":[[0]]})";
  const auto write = [&](const std::string& json, Index vertex) {
    std::filesystem::remove(folder / "a.h5");
    Hdf5File file = Hdf5File::create(alone, folder / "a.h5");
    file.write<double>("/points", std::vector<double>{0, 0, 1, 0, 0, 1}, 2);
    file.write<Index>("/mesh/triangle/vertices", std::vector{0, 1, vertex}, 3);
    file.write<Index>("/mesh/triangle/labels", std::vector{0}, 1);
    file.write<std::uint8_t>("/mesh/groups", std::vector<std::uint8_t>(json.begin(), json.end()), 1);
    file.close();
  };

  for (int trial = 0; trial < 300; ++trial) {
    write(trial % 3 == 0 ? mutated(groups) : groups, trial % 3 == 1 ? static_cast<Index>(below(6)) - 1 : 2);
    put("a.xdmf", trial % 3 == 2 ? mutated(xml) : xml);
    accepts("a.xdmf");
  }

  write(groups, 2);
  put("a.xdmf", xml);
  EXPECT_TRUE(accepts("a.xdmf"));
  for (std::size_t length = file_size(folder / "a.h5"); length > 0;) {
    length -= std::min(length, 1 + below(200));
    resize_file(folder / "a.h5", length);
    EXPECT_FALSE(accepts("a.xdmf"));
  }
}

}  // namespace
}  // namespace weft::samples

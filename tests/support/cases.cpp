#include "support/cases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <nlohmann/json.hpp>
#include <numbers>
#include <random>

#include <sstream>
#include "base/point.hpp"

namespace weft::cases {
namespace {

enum GmshType : std::uint8_t { line = 1, triangle, quadrilateral, tetrahedron, hexahedron, prism, pyramid };

int dimension_of_type(int type) { return type == line ? 1 : type <= quadrilateral ? 2 : 3; }

/// From Gmsh's manual: the corners that each further node lies between, and the types with and without those
/// that are not on edges.
struct SecondOrder {
  std::size_t corners;
  int complete_type, incomplete_type;
  std::vector<std::vector<int>> nodes;
};

// clang-format off
const std::map<int, SecondOrder> second_orders{
    {line, {2, 8, 8, {{0, 1}}}},
    {triangle, {3, 9, 9, {{0, 1}, {1, 2}, {2, 0}}}},
    {quadrilateral, {4, 10, 16, {{0, 1}, {1, 2}, {2, 3}, {3, 0}, {0, 1, 2, 3}}}},
    {tetrahedron, {4, 11, 11, {{0, 1}, {1, 2}, {2, 0}, {3, 0}, {3, 2}, {3, 1}}}},
    {hexahedron, {8, 12, 17, {{0, 1}, {0, 3}, {0, 4}, {1, 2}, {1, 5}, {2, 3}, {2, 6}, {3, 7}, {4, 5}, {4, 7}, {5, 6},
                              {6, 7}, {0, 3, 2, 1}, {0, 1, 5, 4}, {0, 4, 7, 3}, {1, 2, 6, 5}, {2, 3, 7, 6},
                              {4, 5, 6, 7}, {0, 1, 2, 3, 4, 5, 6, 7}}}},
    {prism, {6, 13, 18, {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 4}, {2, 5}, {3, 4}, {3, 5}, {4, 5}, {0, 1, 4, 3},
                         {0, 3, 5, 2}, {1, 2, 5, 4}}}},
    {pyramid, {5, 14, 19, {{0, 1}, {0, 3}, {0, 4}, {1, 2}, {1, 4}, {2, 3}, {2, 4}, {3, 4}, {0, 3, 2, 1}}}}};
// clang-format on

int written_type(const SampleElement& element) {
  const SecondOrder& kind = second_orders.at(element.type);
  if (element.vertices.size() <= kind.corners) return element.type;
  return element.vertices.size() == kind.corners + kind.nodes.size() ? kind.complete_type
                                                                     : kind.incomplete_type;
}

std::vector<std::string> group_names(const SampleMesh& mesh) {
  std::vector<std::string> names;
  for (const SampleElement& element : mesh.elements) {
    for (const std::string& group : element.groups) {
      if (std::ranges::count(names, group) == 0) names.push_back(group);
    }
  }
  return names;
}

/// Fills a lattice of cubes. All cubes of a column along z are cut alike, and never across their upright
/// sides, so the cells conform.
class Lattice {
 public:
  enum class Cut : std::uint8_t { none, prisms, pyramids_and_tetrahedra, pyramids };

  Lattice(int dimension, int n, double distortion) : n_(n) {
    mesh_.dimension = dimension;
    std::mt19937 random(1);
    const auto coordinate = [&](int index, bool pinned) {
      const double shift = distortion * (static_cast<double>(random() % 2001) / 1000 - 1);
      return (index + (pinned || index == 0 || index == n ? 0 : shift)) / n;
    };
    for (int k = 0; k <= (dimension == 3 ? n : 0); ++k) {
      for (int j = 0; j <= n; ++j) {
        for (int i = 0; i <= n; ++i) {
          mesh_.points.push_back({coordinate(i, 2 * i == n), coordinate(j, false), coordinate(k, false)});
        }
      }
    }
  }

  void add_square(int i, int j, bool split) {
    const Corners v = square(i, j, 0);
    add_face(v, split, region(i));
    add_sides(i, j, [&](int a, int b, const char* group) { add(line, {v[a], v[b]}, group); });
  }

  void add_column(int i, int j, Cut cut) {
    const bool split = cut == Cut::prisms || cut == Cut::pyramids_and_tetrahedra;
    add_face(square(i, j, 0), split, "zmin");
    add_face(square(i, j, n_), split, "zmax");
    for (int k = 0; k < n_; ++k) {
      const Corners v = square(i, j, k);
      const Corners w = square(i, j, k + 1);
      add_cube(v, w, cut, region(i));
      add_sides(i, j,
                [&](int a, int b, const char* group) { add_face({v[a], v[b], w[b], w[a]}, false, group); });
    }
  }

  const SampleMesh& mesh() const { return mesh_; }

 private:
  using Corners = std::array<int, 4>;

  Corners square(int i, int j, int k) const {
    const int first = (k * (n_ + 1) + j) * (n_ + 1) + i;
    return {first, first + 1, first + n_ + 2, first + n_ + 1};
  }

  const char* region(int i) const { return 2 * i < n_ ? "left" : "right"; }

  void add(GmshType type, std::vector<int> vertices, const char* group) {
    mesh_.elements.push_back({type, std::move(vertices), {group}});
  }

  void add_face(const Corners& v, bool split, const char* group) {
    if (split) {
      add(triangle, {v[0], v[1], v[2]}, group);
      add(triangle, {v[0], v[2], v[3]}, group);
    } else {
      add(quadrilateral, {v.begin(), v.end()}, group);
    }
  }

  void add_sides(int i, int j, const std::function<void(int, int, const char*)>& add_side) const {
    if (i == 0) add_side(3, 0, "xmin");
    if (i == n_ - 1) add_side(1, 2, "xmax");
    if (j == 0) add_side(0, 1, "ymin");
    if (j == n_ - 1) add_side(2, 3, "ymax");
    if (2 * i == n_) add_side(3, 0, "middle");
  }

  int add_centre(const Corners& v, const Corners& w) {
    Point centre{};
    for (int r = 0; r < 4; ++r) {
      for (int d = 0; d < 3; ++d) centre[d] += (mesh_.points[v[r]][d] + mesh_.points[w[r]][d]) / 8;
    }
    mesh_.points.push_back(centre);
    return count_of(mesh_.points) - 1;
  }

  void add_cube(const Corners& v, const Corners& w, Cut cut, const char* group) {
    if (cut == Cut::none) {
      add(hexahedron, {v[0], v[1], v[2], v[3], w[0], w[1], w[2], w[3]}, group);
      return;
    }
    if (cut == Cut::prisms) {
      for (const int r : {1, 2}) add(prism, {v[0], v[r], v[r + 1], w[0], w[r], w[r + 1]}, group);
      return;
    }
    const int apex = add_centre(v, w);
    for (int r = 0; r < 4; ++r) add(pyramid, {v[r], w[r], w[(r + 1) % 4], v[(r + 1) % 4], apex}, group);
    for (const Corners& base : {v, Corners{w[0], w[3], w[2], w[1]}}) {
      if (cut == Cut::pyramids) {
        add(pyramid, {base[0], base[1], base[2], base[3], apex}, group);
      } else {
        for (const int r : {1, 2}) add(tetrahedron, {base[0], base[r], base[r + 1], apex}, group);
      }
    }
  }

  int n_;
  SampleMesh mesh_;
};

void collect_numbers(const nlohmann::json& node, const std::string& path,
                     std::map<std::string, double>& numbers) {
  if (node.is_number()) numbers[path] = node.get<double>();
  if (node.is_boolean()) numbers[path] = node.get<bool>() ? 1 : 0;
  if (!node.is_structured()) return;
  for (const auto& item : node.items()) {
    collect_numbers(item.value(), path.empty() ? item.key() : path + "/" + item.key(), numbers);
  }
}

}  // namespace

std::string strip(int n, double length) {
  return fmt::format("[mesh]\nbox = {{ cells = [{}, 1], size = [{}, {}], element = 'quad' }}\n", n, length,
                     length / n);
}

std::string box(int n, std::string_view element) {
  const bool flat = element == "triangle" || element == "quad";
  return fmt::format("[mesh]\nbox = {{ cells = [{0}, {0}{1}], element = '{2}' }}\n", n,
                     flat ? "" : fmt::format(", {}", n), element);
}

int SampleMesh::number_of(const std::string& group) const {
  const std::vector<std::string> names = group_names(*this);
  return static_cast<int>(std::ranges::find(names, group) - names.begin()) + 1;
}

void SampleMesh::move(const std::function<Point(const Point&)>& map) {
  std::ranges::transform(points, points.begin(), map);
}

void SampleMesh::rename(const std::string& group, const std::string& name) {
  for (SampleElement& element : elements) std::ranges::replace(element.groups, group, name);
}

void SampleMesh::add_twin() { add(*this, {2, 0, 0}); }

void SampleMesh::add(SampleMesh other, const Point& shift) {
  for (SampleElement& element : other.elements) {
    for (int& vertex : element.vertices) vertex += count_of(points);
    for (std::string& group : element.groups) group += "2";
    elements.push_back(element);
  }
  for (const Point& point : other.points) points.push_back(point + shift);
}

void SampleMesh::mirror(int every) {
  int cells = 0;
  for (SampleElement& element : elements) {
    if (dimension_of_type(element.type) != dimension || cells++ % every != 0) continue;
    std::vector<int>& v = element.vertices;
    if (element.type == hexahedron || element.type == prism) {
      std::ranges::rotate(v, v.begin() + count_of(v) / 2);
    } else {
      std::swap(v[0], v[2]);
    }
  }
}

SampleMesh& SampleMesh::raise(bool complete) {
  std::map<std::vector<int>, int> known;
  for (SampleElement& element : elements) {
    for (std::vector<int> parents : second_orders.at(element.type).nodes) {
      if (!complete && parents.size() > 2) break;
      Point centre{};
      for (int& parent : parents)
        centre = centre + 1.0 / count_of(parents) * points[parent = element.vertices[parent]];
      std::ranges::sort(parents);
      const auto [entry, is_new] = known.try_emplace(parents, count_of(points));
      if (is_new) points.push_back(centre);
      element.vertices.push_back(entry->second);
    }
  }
  return *this;
}

std::string SampleMesh::gmsh_text() const {
  const std::vector<std::string> names = group_names(*this);
  std::map<int, std::string> titles;
  std::string rows;
  int count = 0;
  int repeats = 0;
  for (int e = 0; e < count_of(elements); ++e) {
    const SampleElement& element = elements[e];
    // This version of the format repeats an element for each further group.
    for (const std::string& group : element.groups) {
      const auto tag = static_cast<int>(std::ranges::find(names, group) - names.begin()) + 1;
      const int number = group == element.groups[0] ? e + 1 : count_of(elements) + ++repeats;
      titles.try_emplace(tag, fmt::format("{} {} \"{}\"\n", dimension_of_type(element.type), tag, group));
      rows += fmt::format("{} {} 2 {} {}", number, written_type(element), physical ? tag : 0, tag);
      for (const int vertex : element.vertices) rows += fmt::format(" {}", (vertex + 1) * node_stride);
      rows += '\n';
      ++count;
    }
  }

  std::string text = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n";
  if (physical) {
    text += fmt::format("$PhysicalNames\n{}\n", titles.size());
    for (const auto& [tag, title] : titles) text += title;
    text += "$EndPhysicalNames\n";
  }
  text += fmt::format("$Nodes\n{}\n", points.size());
  for (int v = 0; v < count_of(points); ++v) {
    text += fmt::format("{} {} {} {}\n", (v + 1) * node_stride, points[v][0], points[v][1], points[v][2]);
  }
  return text + fmt::format("$EndNodes\n$Elements\n{}\n{}$EndElements\n", count, rows);
}

SampleMesh mixed_mesh(int dimension, int n, double distortion) {
  Lattice lattice(dimension, n, distortion);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) {
      if (dimension == 2) lattice.add_square(i, j, (i + j) % 3 == 1);
      if (dimension == 3) lattice.add_column(i, j, static_cast<Lattice::Cut>((i + j) % 3));
    }
  }
  SampleMesh mesh = lattice.mesh();
  mesh.mirror(3);
  return mesh;
}

SampleMesh curved_mesh(int dimension, int n, bool complete) {
  SampleMesh mesh = mixed_mesh(dimension, n);
  mesh.raise(complete).move([](const Point& p) {
    const double angle = std::numbers::pi / 2 * p[1];
    return Point{(1 + p[0]) * std::cos(angle), (1 + p[0]) * std::sin(angle), p[2]};
  });
  return mesh;
}

SampleMesh pyramid_mesh(int n) {
  Lattice lattice(3, n, 0);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) lattice.add_column(i, j, Lattice::Cut::pyramids);
  }
  return lattice.mesh();
}

Summary::Summary(std::string_view json) {
  const nlohmann::json all = nlohmann::json::parse(json);
  collect_numbers(all, "", numbers_);
  for (const nlohmann::json& warning : all.at("warnings")) warnings_.push_back(warning.at("code"));
}

double Summary::operator[](const std::string& path) const {
  if (!numbers_.contains(path)) throw std::out_of_range("The summary has no number " + path);
  return numbers_.at(path);
}

double Summary::sum(const std::string& path) const {
  double total = 0;
  for (const auto& [key, number] : numbers_) total += key.starts_with(path + "/") ? number : 0;
  return total;
}

std::string Study::use(const SampleMesh& mesh, const std::string& name) {
  write(name, mesh.gmsh_text());
  return fmt::format("[mesh]\nfile = '{}'\n", name);
}

std::filesystem::path Study::write(const std::string& name, std::string_view text) {
  return scratch_.write(name, text);
}

void Study::launch(const Comm& comm, std::string_view text, RunRequest request) {
  output_ =
      folder() / (comm.size() == world().size() ? "results" : fmt::format("results-{}", world().rank()));
  request.case_file = write("study.toml", text);
  request.output = output_;
  request.resources.threads = request.resources.threads.value_or(1);
  agree(world(), [&] { agree(comm, [&] { run_case(comm, request); }); });
}

Summary Study::run(std::string_view text, const RunRequest& request) {
  launch(world(), text, request);
  return Summary(result("summary.json"));
}

Summary Study::run_alone(std::string_view text, const RunRequest& request) {
  launch(Comm(MPI_COMM_SELF), text, request);
  return Summary(result("summary.json"));
}

Error Study::attempt(std::string_view text, const RunRequest& request) {
  try {
    launch(world(), text, request);
  } catch (const Error& error) {
    world().sync();  // The root may still be clearing away its partial results.
    return error;
  }
  return {Status::done, "The run succeeded."};
}

testing::AssertionResult Study::ends(Status status, std::string_view text,
                                     const std::vector<std::string>& parts, const RunRequest& request) {
  const Error error = attempt(text, request);
  if (error.status() == status) return mentions(error.what(), parts);
  return testing::AssertionFailure() << "status " << static_cast<int>(error.status()) << ": " << error.what();
}

testing::AssertionResult Study::refuses(std::string_view text, const std::vector<std::string>& parts,
                                        const RunRequest& request) {
  return ends(Status::bad_input, text, parts, request);
}

std::string Study::result(const std::string& name) const {
  const Array<char> bytes = read_file(output_ / name);
  return {bytes.begin(), bytes.end()};
}

std::map<std::string, std::string> Study::results() const {
  std::map<std::string, std::string> files;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(output_)) {
    const std::string name = entry.path().filename().string();
    files[name] = entry.is_directory() ? "" : result(name);
  }
  return files;
}

testing::AssertionResult mentions(const std::string& text, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    if (text.find(part) == std::string::npos)
      return testing::AssertionFailure() << "no " << part << " in: " << text;
  }
  return testing::AssertionSuccess();
}

std::vector<std::vector<double>> rows_of(const std::string& text) {
  std::istringstream lines(text.substr(text.find('\n') + 1));
  std::vector<std::vector<double>> rows;
  for (std::string row; std::getline(lines, row);) {
    std::ranges::replace(row, ',', ' ');
    std::istringstream numbers(row);
    rows.emplace_back(std::istream_iterator<double>(numbers), std::istream_iterator<double>());
  }
  return rows;
}

}  // namespace weft::cases

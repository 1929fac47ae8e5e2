#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <algorithm>
#include "physics/run.hpp"
#include "support/scratch.hpp"

// Runs case files as `weft run` does, and makes small meshes for them.
namespace weft::cases {

inline const std::string poisson = "[equation]\ntype = 'poisson'\n";
inline const std::string convection = "[equation]\ntype = 'convection-diffusion'\n";
inline const std::string unit_drop = "[boundary.xmin]\nvalue = 0\n[boundary.xmax]\nvalue = 1\n";
inline const std::string order_2 = "[discretization]\norder = 2\n";
inline const std::string dg_order_2 = "[discretization]\nmethod = 'dg'\norder = 2\n";
inline const std::array<std::string, 3> methods{"", order_2, dg_order_2};
inline const std::string bounded = "[discretization]\nbounded = true\n";
inline const std::string no_fields = "[output]\nfields = false\n";
inline const std::string tight = "[solver]\ntolerance = 1e-13\nnonlinear_tolerance = 1e-11\n";

#ifdef WEFT_OPENCL
inline constexpr std::array built_processors{Processors::cpu, Processors::opencl, Processors::all};
#else
inline constexpr std::array built_processors{Processors::cpu};
#endif

/// The `[mesh]` of a unit box with n cells along each axis.
std::string box(int n, std::string_view element);

/// The `[mesh]` of a bar along x that is one square cell across.
std::string strip(int n, double length = 1);

using Codes = std::vector<std::string>;

struct SampleElement {
  int type = 0;  ///< Gmsh's, of order 1
  std::vector<int> vertices;
  std::vector<std::string> groups;
};

struct SampleMesh {
  int dimension = 0;
  std::vector<Point> points;
  std::vector<SampleElement> elements;  ///< numbered from 1
  int node_stride = 1;                  ///< more leaves gaps in the node numbers
  bool physical = true;                 ///< false makes the groups elementary tags

  /// Groups are numbered from 1, in the order they first appear.
  int number_of(const std::string& group) const;
  void move(const std::function<Point(const Point&)>& map);
  void rename(const std::string& group, const std::string& name);
  /// Adds a copy two units further along x, whose groups have the suffix "2".
  void add_twin();
  /// Adds a mesh that shares no vertex with this one, with that suffix too.
  void add(SampleMesh other, const Point& shift);
  /// Lists the corners of every so many cells the other way round.
  void mirror(int every);
  /// Gives the elements the nodes of second order, which `move` then curves. Without `complete` they get only
  /// those on their edges. Call it after `mirror`.
  SampleMesh& raise(bool complete = true);
  std::string gmsh_text() const;
};

/// The unit square or cube, n (even) cells across, with every shape of its dimension, a third of them
/// mirrored. Vertices are shifted at random by up to `distortion` cells. The regions "left" and "right" meet
/// at the flat inner surface "middle", x = 0.5, and the sides are "xmin" to "zmax".
SampleMesh mixed_mesh(int dimension, int n, double distortion = 0.15);
/// That mesh at second order, bent into a quarter of a pipe whose radii are 1 at "xmin" and 2 at "xmax".
SampleMesh curved_mesh(int dimension, int n, bool complete = true);
/// The same cube, undistorted, in pyramids alone.
SampleMesh pyramid_mesh(int n);

/// A `summary.json`. A path joins keys and list positions, as in "inflow/xmin" or "probes/0".
class Summary {
 public:
  explicit Summary(std::string_view json);

  /// Throws if there is no such number. A flag is 0 or 1.
  double operator[](const std::string& path) const;
  /// The codes of the warnings.
  const std::vector<std::string>& warnings() const { return warnings_; }
  bool warned(std::string_view code) const { return std::ranges::count(warnings_, code) > 0; }
  /// The sum of all numbers below a path.
  double sum(const std::string& path) const;

 private:
  std::map<std::string, double> numbers_;
  std::vector<std::string> warnings_;
};

/// A folder with "study.toml", its meshes and its results. Runs take one thread unless the request says
/// otherwise. All calls but the const ones are collective.
class Study {
 public:
  /// Writes a mesh file, and returns the `[mesh]` that names it.
  std::string use(const SampleMesh& mesh, const std::string& name = "sample.msh");
  std::filesystem::path write(const std::string& name, std::string_view text);

  Summary run(std::string_view text, const RunRequest& request = {});
  /// Each rank solves the whole case by itself. Later calls of `output` give its own folder.
  Summary run_alone(std::string_view text, const RunRequest& request = {});
  /// Returns the error that ends a run, or one with `Status::done`.
  Error attempt(std::string_view text, const RunRequest& request = {});
  /// Whether a run ends with this status and a message that has all these parts.
  testing::AssertionResult ends(Status status, std::string_view text, const std::vector<std::string>& parts,
                                const RunRequest& request = {});
  testing::AssertionResult refuses(std::string_view text, const std::vector<std::string>& parts,
                                   const RunRequest& request = {});

  const std::filesystem::path& folder() const { return scratch_.path(); }
  const std::filesystem::path& output() const { return output_; }
  std::string result(const std::string& name) const;
  /// The names and bytes of all that the output folder holds.
  std::map<std::string, std::string> results() const;

 private:
  void launch(const Comm& comm, std::string_view text, RunRequest request);

  Scratch scratch_;
  std::filesystem::path output_ = folder() / "results";
};

testing::AssertionResult mentions(const std::string& text, const std::vector<std::string>& parts);

/// The numbers of a CSV or Matrix Market file, by line, without its first line.
std::vector<std::vector<double>> rows_of(const std::string& text);

}  // namespace weft::cases

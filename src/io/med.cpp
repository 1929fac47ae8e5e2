#include "io/med.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/warnings.hpp"
#include "io/hdf5.hpp"
#include "io/mesh_builder.hpp"
#include "io/text.hpp"

namespace weft::io {
namespace {

const std::map<std::string, std::pair<Shape, int>> med_types{
    {"SE2", {Shape::segment, 2}},       {"SE3", {Shape::segment, 3}},
    {"TR3", {Shape::triangle, 3}},      {"TR6", {Shape::triangle, 6}},
    {"TR7", {Shape::triangle, 7}},      {"QU4", {Shape::quadrilateral, 4}},
    {"QU8", {Shape::quadrilateral, 8}}, {"QU9", {Shape::quadrilateral, 9}},
    {"TE4", {Shape::tetrahedron, 4}},   {"T10", {Shape::tetrahedron, 10}},
    {"PY5", {Shape::pyramid, 5}},       {"P13", {Shape::pyramid, 13}},
    {"PE6", {Shape::prism, 6}},         {"P15", {Shape::prism, 15}},
    {"P18", {Shape::prism, 18}},        {"HE8", {Shape::hexahedron, 8}},
    {"H20", {Shape::hexahedron, 20}},   {"H27", {Shape::hexahedron, 27}}};

/// MED stores its tables column by column. Each node or element is in one family, which is in any groups.
class MedReader {
 public:
  explicit MedReader(const std::filesystem::path& path)
      : name_(path.string()), file_(Hdf5File::open(Comm(MPI_COMM_SELF), path)), builder_(name_) {}

  mesh::MeshSlice read() && {
    const std::vector<std::string> meshes = file_.names_in("/ENS_MAA");
    if (meshes.empty()) throw InputError("{}: there is no mesh in this file. Export one as MED.", name_);
    if (meshes.size() > 1)
      warn("partial_mesh", "{} has {} meshes, and Weft reads only \"{}\". Export one, or a compound of them.",
           name_, meshes.size(), excerpt(meshes[0]));
    const std::string top = "/ENS_MAA/" + meshes[0];
    if (file_.attribute(top, "TYP").value_or(0) != 0 || file_.attribute(top, "REP").value_or(0) != 0)
      throw InputError(
          "{}: the mesh is a structured grid, or not Cartesian. Export it as an unstructured one.", name_);

    // Since version 3 a mesh has steps in time, and its families stand apart.
    const bool is_old = file_.has(top + "/NOE/COO");
    const std::vector<std::string> steps = file_.names_in(top);
    const std::string step = is_old || steps.empty() ? top : top + "/" + steps[0];
    read_families(is_old ? top + "/FAS" : "/FAS/" + meshes[0]);
    read_nodes(step + "/NOE", file_.attribute(top, "ESP").value_or(file_.attribute(top, "DIM").value_or(3)));
    for (const std::string& type : file_.names_in(step + "/MAI")) read_elements(step + "/MAI/" + type, type);
    for (auto& [name, set] : sets_) builder_.add_set(std::move(set));
    return std::move(builder_).finish();
  }

 private:
  template <class T>
  Array<T> columns(const std::string& dataset, GlobalIndex count) const {
    if (!is_utf8(dataset))
      throw InputError("{}: the name \"{}\" is not valid UTF-8. Rename the mesh.", name_, excerpt(dataset));
    Array<T> values = file_.read<T>(dataset, {0, file_.shape(dataset).rows});
    if (std::ssize(values) % count != 0)
      throw InputError("{}: the dataset {} does not have {} columns. Export the file again.", name_, dataset,
                       count);
    return values;
  }

  /// One for each of so many nodes or elements, or none.
  Array<GlobalIndex> optional_column(const std::string& dataset, std::size_t rows) const {
    Array<GlobalIndex> values = file_.has(dataset) ? columns<GlobalIndex>(dataset, 1) : Array<GlobalIndex>();
    if (!values.empty() && values.size() != rows)
      throw InputError("{}: the dataset {} does not have {} rows. Export the file again.", name_, dataset,
                       rows);
    return values;
  }

  void read_families(const std::string& folder) {
    constexpr std::size_t name_length = 80;
    for (const std::string& holder : {folder + "/ELEME/", folder + "/NOEUD/"}) {
      for (const std::string& family : file_.names_in(holder)) {
        const std::string names = file_.bytes(holder + family + "/GRO/NOM");
        std::vector<ElementSet*>& sets = families_[file_.attribute(holder + family, "NUM").value_or(0)];
        for (std::size_t at = 0; at < names.size(); at += name_length) {
          const std::string name(trimmed(names.substr(at, name_length).c_str()));
          sets.push_back(&sets_.try_emplace(name, ElementSet{name}).first->second);
        }
      }
    }
  }

  void add_to_sets(std::span<const GlobalIndex> families, Index first, Array<Index> ElementSet::* members) {
    for (Index i = 0; i < count_of(families); ++i) {
      if (const auto family = families_.find(families[i]); family != families_.end()) {
        for (ElementSet* set : family->second) (set->*members).push_back(first + i);
      }
    }
  }

  void read_nodes(const std::string& folder, GlobalIndex axes) {
    if (axes < 2 || axes > 3)
      throw InputError("{}: the nodes have {} coordinates. Use a 2D or 3D mesh.", name_, axes);
    const Array<double> all = columns<double>(folder + "/COO", axes);
    const std::size_t count = all.size() / axes;
    for (std::size_t i = 0; i < count; ++i)
      builder_.add_point({all[i], all[count + i], axes == 3 ? all[2 * count + i] : 0});
    add_to_sets(optional_column(folder + "/FAM", count), 0, &ElementSet::nodes);
  }

  void read_elements(const std::string& folder, const std::string& type) {
    if (type == "PO1" || type == "MED_BALL") return;
    const auto known = med_types.find(type);
    const std::optional<ElementKind> kind =
        known == med_types.end()
            ? std::nullopt
            : ElementKind::of(NodeConvention::med, known->second.first, known->second.second);
    if (!kind)
      throw InputError(
          "{}: it has elements of type {}, such as polygons or polyhedra. Split them into the usual shapes.",
          name_, excerpt(type));
    const Array<Index> all = columns<Index>(folder + "/NOD", kind->order.size);
    const std::size_t count = all.size() / kind->order.size;
    const Array<GlobalIndex> numbers = optional_column(folder + "/NUM", count);
    add_to_sets(optional_column(folder + "/FAM", count), builder_.element_count(), &ElementSet::elements);
    std::vector<Index> nodes(kind->order.size);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t k = 0; k < nodes.size(); ++k) nodes[k] = std::max(all[k * count + i], -1) - 1;
      builder_.add_element(*kind, nodes, numbers.empty() ? builder_.element_count() + 1 : numbers[i]);
    }
  }

  std::string name_;
  Hdf5File file_;
  MeshBuilder builder_;
  std::map<std::string, ElementSet> sets_;
  std::map<GlobalIndex, std::vector<ElementSet*>> families_;
};

}  // namespace

mesh::MeshSlice read_med(const std::filesystem::path& file) { return MedReader(file).read(); }

}  // namespace weft::io

#include "cad/survey.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "base/point.hpp"
#include "io/text.hpp"

namespace weft::cad {
namespace {

constexpr std::string_view survey_script =
#include "survey.text"
    ;

/// The last that says something, of a label such as "Shapes/assembly/BOLT::1/bolt". OpenCASCADE makes up
/// those that a file lacks.
std::string product_name(std::string_view label, const std::vector<std::string>& products) {
  while (!label.empty()) {
    for (const std::string& product : products) {
      if (product.find('/') != std::string::npos && label.ends_with('/' + product)) return product;
    }
    const std::size_t slash = label.rfind('/');
    const std::string_view last = io::trimmed(label.substr(slash + 1));
    constexpr std::array made_up{"SOLID", "COMPOUND", "COMPSOLID", "SHELL", "FACE", "ASSEMBLY", "Shapes", ""};
    // A number that is no product's is that of a place in an assembly.
    const bool is_place = last.find_first_not_of("0123456789") == std::string_view::npos &&
                          std::ranges::count(products, last) == 0;
    if (!is_place && std::ranges::count(made_up, last) == 0 && !last.starts_with("=>") &&
        !last.starts_with("Open CASCADE"))
      return std::string(last);
    label = label.substr(0, slash == std::string_view::npos ? 0 : slash);
  }
  return {};
}

}  // namespace

double total(const Measures& measures) {
  double sum = 0;
  for (const auto& [tag, moments] : measures) sum += moments.measure;
  return sum;
}

Survey::Survey(const GmshProgram& gmsh, const Source& source) {
  std::ifstream in(gmsh.run(
      fmt::format("weft_measures = {:d};\n{}", source.uses_open_cascade, survey_script), "survey.txt",
      source.is_script ? "Mend the script." : "Repair the model in its CAD program, and export it again."));
  int regions = 0, surfaces = 0;
  in >> dimension >> regions >> surfaces >> extent[0] >> extent[1] >> extent[2];
  has_regions = regions > 0;

  Entities* entities = &given;
  int tag = 0, face = 0;
  for (std::string kind, label; in >> kind;) {
    if (kind == "glued") {
      entities = &glued;
    } else if (kind == "member") {
      in >> tag >> face;
      boundaries[tag].insert(face);
    } else {
      in >> tag;
      auto& [measure, centre] = (kind == "part" ? entities->parts : entities->faces)[tag];
      std::getline(in >> measure >> centre[0] >> centre[1] >> centre[2], label);
      measure = std::abs(measure);
      if (kind == "part" && entities == &given) names[tag] = product_name(label, source.products);
    }
  }
  if (entities == &given) glued = given;
  if (dimension == 3 && source.uses_open_cascade) loose_surfaces = surfaces - count_of(given.faces);
}

// OpenCASCADE integrates over curved faces only roughly, and gluing may have split those of a part.
bool Survey::are_alike(const Moments& a, const Moments& b) const {
  constexpr double tolerance = 1e-4;
  return std::abs(a.measure - b.measure) <= tolerance * a.measure &&
         length(a.centre - b.centre) <= tolerance * std::pow(total(given.parts), 1.0 / dimension);
}

std::vector<int> Survey::overlapping() const {
  std::vector<int> tags;
  for (const auto& [tag, moments] : given.parts) {
    if (!glued.parts.contains(tag) || !are_alike(moments, glued.parts.at(tag))) tags.push_back(tag);
  }
  return tags;
}

std::optional<Groups> Survey::glued_boundaries() const {
  Groups found;
  std::map<int, int> origins;
  for (const auto& [number, tags] : boundaries) {
    for (const int tag : tags) {
      const auto is_it = [&, old = given.faces.find(tag)](const auto& face) {
        return old != given.faces.end() && are_alike(old->second, face.second);
      };
      if (std::ranges::count_if(glued.faces, is_it) != 1) return {};
      const int now = std::ranges::find_if(glued.faces, is_it)->first;
      if (origins.try_emplace(now, tag).first->second != tag) return {};
      found[number].insert(now);
    }
  }
  return found;
}

}  // namespace weft::cad

#include "cad/recipe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "io/text.hpp"

namespace weft::cad {
namespace {

constexpr std::array entity_words{"Point", "Curve", "Surface", "Volume"};

/// A name as the text of a Gmsh script and file can hold it.
std::string plain_name(std::string name) {
  constexpr std::size_t longest = 120;
  std::ranges::replace(name, '"', '\'');
  std::ranges::replace(name, '\\', '/');
  name.resize(std::min(name.size(), longest));
  if (!io::is_utf8(name)) std::ranges::replace_if(name, [](unsigned char byte) { return byte > 127; }, '_');
  return name;
}

/// With its number, the name of a part that has none. The number alone would also be that of a face.
std::string_view plain_title(const Survey& survey) { return survey.dimension == 3 ? "solid" : "surface"; }

std::string title_of(const Survey& survey, int tag) {
  const std::string& name = survey.names.at(tag);
  return name.empty() ? fmt::format("{}{}", plain_title(survey), tag) : plain_name(name);
}

/// Leaves the pieces of each part in the list `weft_part_TAG`. Where parts overlap, the smaller keeps the
/// volume: it is usually a screw or an insert for which no room was drawn.
std::string cutting_commands(const Survey& survey) {
  std::string text;
  for (const auto& [tag, measure] : survey.given.parts)
    text += fmt::format("weft_part_{0}() = {{{0}}};\n", tag);
  const std::vector<int> overlapping = survey.overlapping();
  std::vector<int> tags;
  for (const auto& [tag, moments] : survey.given.parts) tags.push_back(tag);
  std::ranges::stable_sort(tags, {}, [&](int tag) { return survey.given.parts.at(tag).measure; });
  text += "weft_pieces() = {};\n";
  for (const int tag : tags) {
    // A part that lies wholly inside another is not among those that gluing changes, but it cuts like them.
    if (tag != tags.front() && std::ranges::count(overlapping, tag) > 0)
      text += fmt::format(
          "weft_part_{0}() = BooleanDifference{{ {1}{{{0}}}; Delete; }}{{ {1}{{weft_pieces()}}; }};\n", tag,
          entity_words[survey.dimension]);
    text += fmt::format("weft_pieces() += weft_part_{}();\n", tag);
  }
  return text;
}

/// A region for each product, numbered as its first part is.
std::string region_commands(const Survey& survey) {
  std::map<std::string, std::vector<int>> products;
  for (const auto& [tag, name] : survey.names) products[title_of(survey, tag)].push_back(tag);
  // Gmsh would take a tag that is gone without a word, and leave that part out of the mesh.
  std::string text = fmt::format(
      "weft_all() = {0}{{:}};\n"
      "weft_both() = {{weft_all(), weft_pieces()}};\n"
      "weft_both() = Unique(weft_both());\n"
      "If (#weft_both() != #weft_all() || #weft_both() != #weft_pieces()) Error(\"the parts cannot be "
      "glued\"); Abort; EndIf\n",
      entity_words[survey.dimension]);
  for (const auto& [title, tags] : products) {
    text += fmt::format("weft_region() = {{weft_part_{}()}};\n", fmt::join(tags, "(), weft_part_"));
    text += fmt::format("Physical {}(\"{}\", {}) = {{weft_region()}};\n", entity_words[survey.dimension],
                        title, tags[0]);
  }
  return text;
}

/// A group for each entity of a list, with its number and, if there is a `title`, a name of that and the
/// number.
std::string numbering_commands(std::string_view word, std::string_view list, std::string_view title = {}) {
  return fmt::format(
      "weft_list() = {1};\n"
      "For weft_i In {{0 : #weft_list() - 1}}\n"
      "  Physical {0}({2}weft_list(weft_i)) = {{weft_list(weft_i)}};\n"
      "EndFor\n",
      word, list, title.empty() ? "" : fmt::format("Sprintf(\"{}%.0f\", weft_list(weft_i)), ", title));
}

/// A group that is left empty would lose its name, so its new faces come first.
std::string regrouping_commands(const Survey& survey, const Groups& glued) {
  std::string text;
  for (const auto& [number, tags] : survey.boundaries) {
    const auto change = [&, group = number](char sign, const std::set<int>& these, const std::set<int>& but) {
      for (const int tag : these) {
        if (!but.contains(tag))
          text += fmt::format("Physical {}({}) {}= {{{}}};\n", entity_words[survey.dimension - 1], group,
                              sign, tag);
      }
    };
    change('+', glued.at(number), tags);
    change('-', tags, glued.at(number));
  }
  return text;
}

double measure_of(const Survey& survey) {
  if (!survey.glued.parts.empty()) return total(survey.glued.parts);
  Point sides = survey.extent;
  std::ranges::sort(sides);
  return sides[2] * sides[1] * (survey.dimension == 3 ? sides[0] : 1);
}

Remarks remarks_on(const Survey& survey, bool glues) {
  constexpr double closed_gap = 2e-7;
  Remarks remarks;
  std::set<std::string> titles;
  for (const int tag : survey.overlapping()) titles.insert(title_of(survey, tag));
  // Gluing may also renumber parts, which takes nothing from their total.
  if (!titles.empty() && total(survey.glued.parts) < (1 - 1e-7) * total(survey.given.parts)) {
    remarks.overlap = fmt::format(
        "other solids reach into: {}. {}", listed({titles.begin(), titles.end()}),
        glues
            ? "The smaller of two keeps what they share. If that is not meant, mend the geometry."
            : "Each is meshed whole and on its own. Add BooleanFragments to the script, before its groups.");
  }
  if (glues && std::ranges::max(survey.extent) < 1e6 * closed_gap)
    remarks.notices.push_back(
        fmt::format("gluing closes any gap of under {:g} in a model that is {:.3g} long. To keep such gaps, "
                    "draw it in smaller units.",
                    closed_gap, std::ranges::max(survey.extent)));
  if (survey.loose_surfaces > 0 && survey.boundaries.empty())
    remarks.notices.push_back(
        fmt::format("only the solids are meshed, and not {}. Give a sheet its thickness.",
                    counted(survey.loose_surfaces, "loose surface")));
  return remarks;
}

}  // namespace

Preparation::Preparation(const Source& source, const Survey& survey) {
  const char* part = entity_words[survey.dimension];
  const bool has_groups = survey.has_regions || !survey.boundaries.empty();
  const bool may_change = source.uses_open_cascade && !source.refers_to_tags;
  const bool names_parts = may_change && !has_groups;
  if (source.uses_open_cascade) commands += "SetFactory(\"OpenCASCADE\");\n";
  if (names_parts) commands += cutting_commands(survey);
  const bool touch = survey.glued.faces.size() != survey.given.faces.size() ||
                     !survey.overlapping().empty() ||
                     total(survey.glued.faces) < (1 - 1e-9) * total(survey.given.faces);
  const std::optional<Groups> glued = survey.glued_boundaries();
  glues = may_change && touch && glued && (names_parts || survey.overlapping().empty());
  if (glues && glued) commands += "Coherence;\n" + regrouping_commands(survey, *glued);
  remarks = remarks_on(survey, glues);

  if (!survey.has_regions)
    commands += names_parts ? region_commands(survey)
                            : numbering_commands(part, fmt::format("{}{{:}}", part), plain_title(survey));
  if (survey.boundaries.empty())
    commands += numbering_commands(entity_words[survey.dimension - 1],
                                   fmt::format("Unique(Abs(Boundary{{ {}{{:}}; }}))", part));
}

// The first bound gives a compact body some 20,000 tetrahedra or 5,000 triangles. The second keeps the count
// near that for a foil or a thread.
std::optional<double> default_size(const Source& source, const Survey& survey) {
  if (source.sets_sizes) return {};
  const double surface = total(survey.glued.faces);
  const double size = survey.dimension == 3
                          ? std::max(std::cbrt(measure_of(survey) / 4000), std::sqrt(surface / 15000))
                          : std::max(std::sqrt(measure_of(survey) / 2000), surface / 5000);
  return std::stod(fmt::format("{:.2g}", size));
}

double cells_of_size(const Survey& survey, double size) {
  // Little of the box round a body of unknown measure may be filled.
  const double filled = survey.glued.parts.empty() ? 0.02 : 1;
  return (survey.dimension == 3 ? 4.5 : 2.3) * filled * measure_of(survey) / std::pow(size, survey.dimension);
}

// Meshing the curves first discards any mesh that a script has made.
std::string meshing_commands(const Source& source, const Survey& survey, std::optional<double> size,
                             int order, double scale, bool has_changed) {
  // Gmsh gives a point that has no size a tenth of the model's.
  std::string text = source.sets_sizes ? "" : "Mesh.MeshSizeFromPoints = 0;\n";
  if (size) {
    const int cells_round_circle = order == 2 ? 12 : 24;
    text += fmt::format(
        "Mesh.MeshSizeMax = {0};\n"
        "Mesh.MeshSizeMin = Min(Mesh.MeshSizeMin, {0});\n"
        "If (Mesh.MeshSizeFromCurvature == 0) Mesh.MeshSizeFromCurvature = {1}; EndIf\n",
        *size, cells_round_circle);
  }
  return text + fmt::format(
                    "SyncModel;\n"
                    "Mesh.ElementOrder = {0};\n"
                    "If ({4} == 0 || {3:d}) Mesh 1; Mesh {1}; EndIf\n"
                    "SetOrder {0};\n"
                    "Mesh.ScalingFactor *= {2};\n"
                    "Mesh.Format = 1; Mesh.MshFileVersion = 4.1; Mesh.Binary = 1; Mesh.SaveAll = 0;\n"
                    "Save StrCat(weft_output);\n",
                    order, survey.dimension, scale, size || has_changed,
                    survey.dimension == 3 ? "Mesh.NbTetrahedra + Mesh.NbHexahedra + Mesh.NbPrisms"
                                          : "Mesh.NbTriangles + Mesh.NbQuadrangles");
}

}  // namespace weft::cad

#include "case/case.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "case/coefficients.hpp"
#include "case/section.hpp"

namespace weft {
namespace {

constexpr std::uintmax_t largest_file = std::uintmax_t{16} << 20;
constexpr GlobalIndex most_steps = 1'000'000'000;
constexpr double whole_to = 1e-9;

std::string read_text(const Comm& comm, const std::filesystem::path& file) {
  Array<char> bytes;
  if (comm.is_root()) {
    std::error_code error;
    if (std::filesystem::file_size(file, error) > largest_file && !error) {
      throw InputError("{}: a case file can have at most 16 MB. Is this the mesh?", file.string());
    }
    if (file.extension() == ".msh" || file.extension() == ".su2" || file.extension() == ".xdmf") {
      throw InputError("{}: this is a mesh, not a case. Name it in a case file, as file under [mesh].",
                       file.string());
    }
    bytes = read_file(file);
  }
  comm.broadcast(bytes);
  return {bytes.begin(), bytes.end()};
}

void read_parameters(const Entry& table, Context& context) {
  for (const auto& [name, entry] : named_entries(table, "")) {
    if (!is_name(name) || context.names.contains(name)) {
      throw InputError(
          "{} cannot name a parameter. Use letters, digits and _, and avoid x, y, z, t, u, pi and the "
          "functions.",
          entry.place());
    }
    context.names[name] = entry.number();
  }
}

Box read_box(const Section& section) {
  const std::vector<Entry> cells = section["cells"].list();
  if (cells.size() != 2 && cells.size() != 3) section["cells"].refuse("must have two or three entries");
  Box box;
  for (std::size_t d = 0; d < cells.size(); ++d) box.cells[d] = cells[d].integer(1, 1'000'000);
  for (const std::string_view key : {"size", "origin"}) {
    if (!section.has(key)) continue;
    const std::vector<Entry> entries = section[key].list();
    if (entries.size() != cells.size()) section[key].refuse("must have as many entries as cells has");
    for (std::size_t d = 0; d < cells.size(); ++d) {
      (key == "size" ? box.size : box.origin)[d] =
          key == "size" ? entries[d].positive() : entries[d].number();
    }
  }
  const auto chosen = [&](const std::vector<std::string>& words) {
    return section.has("element") ? section["element"].choice(words) : 0;
  };
  box.shape =
      cells.size() == 2
          ? std::array{Shape::triangle, Shape::quadrilateral}[chosen({"triangle", "quad"})]
          : std::array{Shape::tetrahedron, Shape::prism, Shape::hexahedron}[chosen({"tet", "prism", "hex"})];
  return box;
}

MeshSource read_mesh_source(const Section& section) {
  section.exclude("file", "box");
  section.exclude("box", "facets");
  if (!section.has("file") && !section.has("box"))
    throw InputError("{} needs a file or a box.", section.place());
  MeshSource source;
  source.place = section.place();
  if (section.has("box")) source.box = read_box(Section(section["box"], "mesh.box"));
  if (section.has("file")) source.file = section["file"].path();
  if (section.has("facets")) source.facets = section["facets"].path();
  source.scale = section["scale"].positive();
  source.refine = static_cast<int>(section["refine"].integer(0, 12));
  return source;
}

Equation read_equation(const Section& section) {
  Equation equation;
  equation.convection = section["type"].choice({"poisson", "convection-diffusion"}) == 1;
  equation.supg = section["stabilization"].choice({"supg", "none"}) == 0;
  equation.capturing = section["discontinuity_capturing"].flag();
  if (equation.capturing && !equation.convection) {
    throw InputError("{} needs type = \"convection-diffusion\".", section["discontinuity_capturing"].place());
  }
  equation.settings = read_material(section, equation);
  for (const auto& [key, setting] : equation.settings) {
    if (place_of(section[key].node()).empty()) equation.defaulted.push_back(key);
  }
  return equation;
}

void read_patches(const Section& root, Case& result) {
  if (root.has("region")) {
    for (const auto& [name, entry] : named_entries(root["region"], "region")) {
      result.regions.push_back(
          {name, place_of(entry.node()), read_material(Section(entry, "region.NAME"), result.equation), {}});
    }
  }
  if (root.has("boundary")) {
    for (const auto& [name, entry] : named_entries(root["boundary"], "boundary")) {
      const Section section(entry, "boundary.NAME");
      Patch& patch =
          result.boundaries.emplace_back(Patch{name, place_of(entry.node()), read_condition(section), {}});
      if (!section.has("where")) continue;
      if (name == "*")
        throw InputError("{} cannot go with \"*\". Give the boundary a name.", section["where"].place());
      patch.where = read_coefficient(section["where"], "xyz");
    }
  }
}

TimeSettings read_time(const Section& section) {
  const double step = section["step"].positive();
  const double end = section["end"].positive();
  const double ratio = end / step;
  if (ratio > most_steps) section["step"].refuse(fmt::format("must give at most {} steps", most_steps));
  const Index steps = step_count(end, step);
  if (std::abs(ratio - steps) > whole_to * ratio)
    notice("{} is shortened to {:g}, so that {} steps end at {:g}.", section["step"].place(), end / steps,
           steps, end);
  return {end, step, steps,
          static_cast<Scheme>(section["scheme"].choice({"bdf2", "backward-euler", "crank-nicolson"})),
          read_coefficient(section["initial"], "xyzt")};
}

MultigridSettings read_multigrid(const Section& section) {
  MultigridSettings settings;
  if (section.has("sweeps")) settings.sweeps = static_cast<int>(section["sweeps"].integer(1, 100));
  if (section.has("smoother")) settings.red_black = section["smoother"].choice({"red-black", "jacobi"}) == 0;
  if (section.has("cycle")) settings.full = section["cycle"].choice({"v", "full"}) == 1;
  settings.damping = section.has("damping") ? section["damping"].positive() : settings.red_black ? 1 : 0.8;
  if (settings.damping >= (settings.red_black ? 2 : 1))
    section["damping"].refuse(settings.red_black ? "must be less than 2" : "must be less than 1 for Jacobi");
  return settings;
}

void read_solver(const Section& section, Case& result) {
  const auto tolerance = [&](std::string_view key) {
    if (section[key].positive() >= 1) section[key].refuse("must be less than 1");
    return section[key].number();
  };
  const auto limit = [&](std::string_view key) {
    return static_cast<int>(section[key].integer(1, most_steps));
  };
  result.solver = {static_cast<SolverMethod>(section["method"].choice({"amg", "direct", "multigrid"})),
                   tolerance("tolerance"), limit("max_iterations"),
                   section["backend"].choice({"weft", "petsc"}) == 1, read_multigrid(section)};
  const bool multigrid = result.solver.method == SolverMethod::multigrid;
  for (const std::string_view key : {"smoother", "damping", "cycle", "sweeps"}) {
    const bool anywhere = key == "sweeps";
    if (section.has(key) && !(multigrid && (anywhere || result.mesh.refine == 0)))
      notice("{} has no effect: it is for \"multigrid\"{}.", section[key].place(),
             anywhere ? "" : " without mesh.refine");
  }
  result.nonlinear = {tolerance("nonlinear_tolerance"), limit("max_nonlinear_iterations"), {}};
  if (section.has("guess")) result.nonlinear.guess = read_coefficient(section["guess"], "xyz");
  result.petsc_options = section["petsc"].text();
}

OutputSettings read_output(const Section& section, Index steps) {
  OutputSettings output;
  output.probes_place = section["probes"].place();
  for (const Entry& probe : section["probes"].list()) {
    if (!probe.node().is_array())
      section["probes"].refuse("must be a list of points, such as [[0.5, 0.5, 0.5]]");
    std::vector<double>& point = output.probes.emplace_back();
    for (const Entry& coordinate : probe.list()) point.push_back(coordinate.number());
  }
  if (section.has("exact")) output.exact = read_coefficient(section["exact"], "xyzt");
  output.matrix = section["matrix"].flag();
  output.fields = section["fields"].flag();
  output.every = section.has("every") ? static_cast<Index>(section["every"].integer(1, most_steps))
                                      : std::max(1, (steps + 50) / 100);
  if (section.has("checkpoint"))
    output.checkpoint = static_cast<Index>(section["checkpoint"].integer(1, most_steps));
  return output;
}

void notice_time_in_steady_case(const Case& steady) {
  std::vector<const Settings*> all{&steady.equation.settings};
  for (const std::vector<Patch>* patches : {&steady.regions, &steady.boundaries}) {
    for (const Patch& patch : *patches) all.push_back(&patch.settings);
  }
  for (const Settings* settings : all) {
    for (const auto& [key, setting] : *settings) {
      if (std::ranges::any_of(setting.values,
                              [](const Expression& value) { return value.uses(Variable::t); })) {
        notice("{} depends on t, but the case has no [time]; t is 0.", setting.place);
      }
    }
  }
}

}  // namespace

Index step_count(double duration, double step) {
  const double ratio = duration / step;
  const bool whole = std::abs(ratio - std::round(ratio)) <= whole_to * ratio;
  return std::max(1, static_cast<Index>(whole ? std::round(ratio) : std::ceil(ratio)));
}

Case load_case(const Comm& comm, const std::filesystem::path& file, const std::vector<std::string>& overrides,
               MeshFrom mesh) {
  return parse_case(read_text(comm, file), file, overrides, mesh);
}

Case parse_case(std::string_view text, const std::filesystem::path& file,
                const std::vector<std::string>& overrides, MeshFrom mesh) {
  toml::table document = parse_document(text, file.string(), overrides);
  Context context{file};
  const Section root(Entry(document, file.string() + ": the case", context), "");
  if (root.has("parameters")) read_parameters(root["parameters"], context);

  Case result;
  result.file = file;
  if (mesh == MeshFrom::the_case) {
    result.mesh = read_mesh_source(root.section("mesh"));
  } else if (root.has("mesh")) {
    throw InputError("{} cannot go with a mesh that is passed as arrays. Keep one of them.",
                     root["mesh"].place());
  }
  result.equation = read_equation(root.section("equation"));
  read_patches(root, result);
  root.section("discretization")["method"].choice({"continuous"});
  if (root.has("time")) result.time = read_time(root.section("time"));
  read_solver(root.section("solver"), result);
  result.output = read_output(root.section("output"), result.time ? result.time->steps : 0);
  if (!result.time) notice_time_in_steady_case(result);
  result.resolved = document_text(document);
  return result;
}

}  // namespace weft

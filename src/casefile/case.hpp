#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/comm.hpp"
#include "expression/expression.hpp"
#include "mesh/box.hpp"
#include "solve/settings.hpp"

namespace weft::casefile {

/// A coefficient, or a vector or matrix of them, as the case file gives it.
struct Setting {
  std::string place;  ///< "case.toml:7: source", to start a message with
  std::string text;   ///< two settings with the same text are the same
  std::vector<expression::Expression> values;
  int rows = 0;  ///< 0 for a scalar; a vector has `rows` values and a matrix their square

  const expression::Expression& scalar() const { return values.front(); }
};
using Settings = std::map<std::string, Setting, std::less<>>;

/// A `[region.NAME]` or `[boundary.NAME]`.
struct Patch {
  std::string name;
  std::string place;
  Settings settings;
  std::optional<Setting> where;
  std::vector<std::string> faces{};  ///< the mesh's boundaries that a boundary unites

  /// Whether the case defines the group, and not the mesh.
  bool is_own() const { return where || !faces.empty(); }
};

/// A `Simulation` keeps its mesh while all these stay the same: see `mesh_key`.
struct MeshSource {
  std::string place;
  std::filesystem::path file, facets;
  std::optional<mesh::Box> box;
  double scale = 1;
  int refine = 0;
  bool axisymmetric = false;
  bool curved = true;                ///< whether the nodes of second order shape the cells
  bool straight_checkpoint = false;  ///< it is false only because the run continues one with straight cells
  std::optional<double> size{};      ///< of the cells that a geometry gets
  bool scale_is_default = false;
};

/// Data on some mesh, in a file.
struct FieldSource {
  std::string place;
  std::filesystem::path file;
  std::string field;
  std::optional<double> scale;  ///< of its coordinates
  /// What formulas have in their place: one for a scalar, and three for a vector.
  std::vector<std::shared_ptr<expression::Field>> components{};
};

/// A `[contact.NAME]`, whose setting is a "resistance". An inner surface whose flow is wanted is a tie.
struct Contact : Patch {
  std::vector<std::string> between;  ///< two, or none if its name is that of an inner surface
  std::optional<double> gap;
  bool only_measures = false;
};

/// Its setting is a "jump".
struct Periodic : Patch {
  std::string from, to;
  std::optional<double> gap;
};

struct Enclosure {
  std::string name, place;
  std::vector<int> boundaries;  ///< places among the case's
  bool open;                    ///< whether it has an ambient
};

/// Its setting is a "power".
struct PointSource : Patch {
  std::vector<double> at;
};

struct Report {
  enum class Kind : std::uint8_t { mean, integral, min, max };
  std::string name, place;
  Kind kind;
  Setting formula;  ///< with the variables of the flow for the gradient of u
  std::optional<std::string> over;
};

struct Line {
  std::string name, place;
  std::vector<double> from, to;
  Index points;
};

struct Equation {
  bool convection = false;
  bool supg = true;
  bool capturing = false;
  std::string unit;  ///< of u; "K" and "degC" have a meaning
  Settings settings;
  std::vector<std::string> defaulted;  ///< the settings that the file left out
  std::optional<FieldSource> flow;     ///< the first velocity from a file
  std::optional<bool> plane_stress;    ///< of elasticity in 2D, if the case says
};

struct DiscretisationSettings {
  bool discontinuous = false;
  int order = 1;
  bool bounded = false;

  /// Whether its cells may be curved.
  bool follows_curves() const { return discontinuous || order > 1; }
};

/// A `coupled` case has one or more members, each of which is scalar or one of the last two.
enum class Physics : std::uint8_t { scalar, euler, solidification, coupled, elasticity, navier_stokes };

/// What the formulas of a coupled case have in place of something about one of its members.
struct Symbol {
  enum class Kind : std::uint8_t {
    value,        ///< of a component, or of its derivative along an axis
    dissipation,  ///< This and the others are 0 where the member does not live.
    flux,         ///< along an axis
    velocity
  };
  /// A scalar has only the first.
  enum Component : std::uint8_t {
    x,
    y,
    z,
    pressure,
    carrying_velocity,  ///< three
    fluid_components = carrying_velocity + 3,
    von_mises = pressure,
    stress,  ///< six, by `symmetric_place`
    elastic_components = stress + 6
  };

  int member;
  Kind kind;
  int component;
  std::optional<int> axis;
  std::shared_ptr<expression::Field> stand_in;
};

struct FlowSettings {
  double beta = 0;
  double angle_of_attack = 0;  ///< degrees
  std::optional<int> lift_axis;
  std::string lift_axis_place;
  double reference_area = 1;
  double reference_length = 1;
  std::vector<double> moment_centre;  ///< empty for the origin
  std::string moment_centre_place;
  bool second_order = true;
  bool unit_weights = false;
  double cfl = 0;
};

/// In SI units. A pair is the solvent's and the solute's.
struct AlloySettings {
  std::array<double, 2> melting_point{}, latent_heat{}, surface_energy{}, kinetic_coefficient{};
  double temperature = 0, concentration = 0, anisotropy = 0, interface_width = 0;
  double molar_volume = 0, gas_constant = 0, liquid_diffusivity = 0, solid_diffusivity = 0;
};

struct SolidificationSettings {
  AlloySettings alloy;
  double noise = 0;
  GlobalIndex noise_seed = 0;
  std::vector<Point> seeds;
  double seed_radius = 0;
  std::optional<Setting> phase, concentration;  ///< at time 0
  bool general_stars = false;
  std::string seeds_place, step_place;
};

enum class Scheme : std::uint8_t { bdf2, backward_euler, crank_nicolson };

/// Two times that differ by less than this part of them are the same.
inline constexpr double time_slack = 1e-11;

/// A computed time in as few digits as that allows, so that 0.1 + 0.2 is written 0.3.
double rounded_time(double time);

struct TimeSettings {
  double end = 0;
  double wanted_step = 0;  ///< 0 if Weft chooses the steps
  Index steps = 0;         ///< the number of the last, unless outputs come between
  Scheme scheme = Scheme::bdf2;
  Setting initial{};
  bool from_steady = false;  ///< in place of `initial`
  bool initial_is_default = false;
  double tolerance = 0;
  std::vector<double> outputs{};  ///< rising, from after 0 to the end; or none

  // The steps are even from here on. A restart with another step moves it.
  Index origin_step = 0;
  double origin_time = 0;

  bool adaptive() const { return wanted_step == 0; }
  double step_size() const { return (end - origin_time) / (steps - origin_step); }
  /// A checkpoint's time that is this near to a step's, or to the end, is that time.
  double slack() const { return adaptive() ? time_slack * end : 1e-6 * step_size(); }
  double at(Index step) const {
    return step == steps ? end
                         : origin_time + (end - origin_time) * (step - origin_step) / (steps - origin_step);
  }
};

/// The fewest even steps, none longer than `step` by more than rounding, that cover `duration`.
Index step_count(double duration, double step);

struct NonlinearSettings {
  double tolerance = 0;
  int max_iterations = 0;
  std::optional<Setting> guess;
};

struct AdaptSettings {
  std::string place;
  double tolerance;
  std::optional<Index> goal;  ///< among the reports
  double max_unknowns;
};

struct Case;

/// A parameter by which the reports are to be differentiated.
struct Sensitivity {
  std::string parameter, place;
  /// The case with the parameter a little lower and a little higher, by these shifts. One may be missing.
  std::array<std::shared_ptr<const Case>, 2> varied{};
  std::array<double, 2> shifts{};
};

struct OutputSettings {
  std::string probes_place;
  std::vector<std::vector<double>> probes;
  std::vector<std::string> probed;  ///< what `probes.csv` has at each, if not u
  bool estimate = false;
  std::vector<Sensitivity> sensitivities;
  std::optional<Setting> exact;
  bool matrix = false;
  bool fields = true;
  Index every = 1;       ///< steps between fields, or 0
  Index checkpoint = 0;  ///< steps between checkpoints, or 0
};

/// A case file, checked as far as it can be without its mesh.
struct Case {
  std::filesystem::path file;
  MeshSource mesh;
  Physics physics = Physics::scalar;
  Equation equation;                      ///< of a scalar case
  DiscretisationSettings discretisation;  ///< likewise
  FlowSettings flow;                      ///< of an Euler case
  SolidificationSettings solidification;
  std::vector<Patch> regions, boundaries;  ///< in the file's order
  std::vector<Contact> contacts;
  std::vector<Periodic> periodics;
  std::vector<Enclosure> enclosures;
  std::vector<PointSource> points;
  std::vector<Report> reports;
  std::vector<Line> lines;
  std::vector<FieldSource> fields;
  std::vector<std::filesystem::path> tables;  ///< the CSV files that have been read
  std::optional<TimeSettings> time;
  solve::SolverSettings solver;
  NonlinearSettings nonlinear;
  std::string petsc_options;
  OutputSettings output;
  std::optional<AdaptSettings> adapt;

  // Of a coupled case.
  std::vector<Case> members;
  std::vector<Symbol> symbols;
  // Of a member, which is a `[field.NAME]` or, with no name, a vector's `[equation]`.
  std::string name, place;
  std::vector<std::string> lives_in;  ///< regions; none for everywhere
  std::optional<bool> steady;         ///< as the file says
  std::string petsc_prefix;

  /// A case file that means the same from any folder, with the defaults and overrides written out.
  std::string resolved;

  bool has_joints() const { return !contacts.empty() || !periodics.empty(); }
  /// Whether it wants more of its solution than that itself.
  bool needs_linearisation() const { return adapt || output.estimate || !output.sensitivities.empty(); }
  /// Whether `[equation]` or a region has a key.
  bool has_material(std::string_view key) const;
  /// Those of the equation, the regions and the boundaries, and the loose ones.
  std::vector<const Settings*> all_settings() const;
  /// Those of the contacts, the periodic boundaries and the points, which belong to no element.
  std::vector<const Settings*> loose_settings() const;
};

/// Refuses any case but Poisson or convection-diffusion with continuous elements. `user` starts the reason.
void require_continuous_scalar(const Case& input, std::string_view user);

/// A caller of the library may bring the mesh, and then the case must not name a file or a box. Or the caller
/// may have kept the case's mesh from an earlier run, and then its file need not be there.
enum class MeshFrom : std::uint8_t { the_case, the_caller, an_earlier_run };

/// Only the root reads the file. Collective.
std::string read_case_text(const Comm& comm, const std::filesystem::path& file);

/// `overrides` are `KEY=VALUE`, as `--set` takes them. Collective.
Case load_case(const Comm& comm, const std::filesystem::path& file, const std::vector<std::string>& overrides,
               MeshFrom mesh = MeshFrom::the_case);

/// Likewise, from the text. `file` starts messages. Paths are relative to it, and it to the folder `base`.
Case parse_case(std::string_view text, const std::filesystem::path& file,
                const std::vector<std::string>& overrides, MeshFrom mesh,
                const std::filesystem::path& base = {});

}  // namespace weft::casefile

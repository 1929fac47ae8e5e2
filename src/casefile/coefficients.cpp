#include "casefile/coefficients.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "io/csv_table.hpp"

namespace weft::casefile {
namespace {

expression::Expression read_table(const Entry& entry) {
  const Section section(entry, "a table");
  const expression::Variable argument =
      section["of"].choice({"u", "t"}) == 0 ? expression::Variable::u : expression::Variable::t;
  auto table = std::make_shared<expression::Table>();
  section.exclude("table", "file");
  section.exclude("table", "column");
  if (section.has("file")) {
    const std::filesystem::path& file = entry.context().tables.emplace_back(section["file"].path());
    auto [arguments, values] = io::read_csv_column(file, section["column"].text());
    *table = {std::move(arguments), std::move(values)};
    return {expression::Operation::table, {argument}, table};
  }
  for (const Entry& row : section["table"].list()) {
    if (!row.node().is_array() || row.list().size() != 2)
      row.refuse("must have rows of two numbers, such as [300, 401]");
    table->arguments.push_back(row.list()[0].number());
    table->values.push_back(row.list()[1].number());
    if (table->arguments.size() > 1 && table->arguments.back() <= table->arguments.end()[-2]) {
      row.refuse(fmt::format("must have rising arguments: after {:g} comes a larger one",
                             table->arguments.end()[-2]));
    }
  }
  if (table->values.empty()) section["table"].refuse("must have a row");
  return {expression::Operation::table, {argument}, table};
}

bool is_field(const Entry& entry) {
  const toml::table* table = entry.node().as_table();
  return table != nullptr &&
         (table->contains("field") ||
          (table->contains("file") && !table->contains("of") && !table->contains("column")));
}

/// Enters it in the context, unless it is there.
FieldSource read_field(const Entry& entry, std::size_t components) {
  const Section section(entry, "a field");
  FieldSource source{entry.place(), section["file"].path(),
                     components > 1 && !section.has("field") ? "velocity" : section["field"].text(),
                     section.has("scale") ? std::optional(section["scale"].positive()) : std::nullopt};
  for (const FieldSource& known : entry.context().fields) {
    if (known.file == source.file && known.field == source.field && known.scale == source.scale &&
        known.components.size() == components)
      return known;
  }
  while (source.components.size() < components)
    source.components.push_back(std::make_shared<expression::Field>(expression::Field{source.place}));
  return entry.context().fields.emplace_back(source);
}

/// A value as it is written, spaces aside.
std::string spelling(const Entry& entry) {
  std::string text = text_of(entry.node());
  std::erase(text, ' ');
  return text;
}

expression::Expression read_scalar(const Entry& entry, std::string_view variables) {
  expression::Expression value = is_field(entry) ? expression::Expression(read_field(entry, 1).components[0])
                                 : entry.node().is_table() ? read_table(entry)
                                                           : entry.formula();
  for (const auto& [name, meaning] : expression::built_in_names()) {
    if (!meaning.constant() && value.uses(meaning.node().variable) &&
        variables.find(name) == std::string_view::npos) {
      throw InputError(
          "{} cannot depend on {}.{}", entry.place(),
          value.uses_live_field() && name != "u" && name != "t" ? "another field" : name,
          name == "u" ? " Only diffusivity, capacity, source, flux, transfer, emissivity and a contact can."
                      : "");
    }
  }
  return value;
}

std::vector<Entry> components_of(const Entry& entry) {
  std::vector<Entry> components = entry.list();
  if (components.size() != 2 && components.size() != 3) entry.refuse("must have an entry for each axis");
  return components;
}

Setting read_diffusivity(const Entry& entry) {
  if (!entry.node().is_array()) return read_coefficient(entry, "xyztu");
  const std::vector<Entry> rows = components_of(entry);
  Setting setting{entry.place(), spelling(entry), {}, count_of(rows)};
  for (const Entry& row : rows) {
    if (!rows[0].node().is_array()) {
      setting.values.push_back(read_scalar(row, "xyztu"));
      continue;
    }
    if (row.list().size() != rows.size()) entry.refuse("must be a square matrix");
    for (const Entry& component : row.list()) setting.values.push_back(read_scalar(component, "xyztu"));
  }
  return setting;
}

/// The stand-ins of a coupled case, under names that no formula can spell.
std::vector<expression::Expression> carrier_of(const Section& section) {
  section.exclude("field", "flux_of");
  const bool is_flux = section.has("flux_of");
  const Entry name = section[is_flux ? "flux_of" : "field"];
  std::vector<expression::Expression> components;
  for (const char axis : {'x', 'y', 'z'}) {
    const auto found =
        name.context().names.find(fmt::format("{} {} {}", is_flux ? "flux" : "velocity", name.text(), axis));
    if (found == name.context().names.end())
      throw InputError("{}: the case has no {} [field.{}].{}", name.place(),
                       is_flux ? "scalar" : "navier-stokes", name.text(),
                       is_flux ? "" : " For a velocity from a file, give the file too.");
    components.push_back(found->second);
  }
  return components;
}

Setting read_dispersivity(const Entry& entry, const Equation& equation) {
  if (!equation.convection) throw InputError("{} needs type = \"convection-diffusion\".", entry.place());
  const std::vector<Entry> lengths = entry.list();
  if (lengths.size() != 2) entry.refuse("must have two lengths: along the flow, and across it");
  Setting setting{entry.place(), spelling(entry), {}, 0};
  for (const Entry& length : lengths) {
    if (setting.values.emplace_back(read_scalar(length, "xyz")).constant().value_or(0) < 0)
      entry.refuse("must not be negative");
  }
  return setting;
}

Setting read_velocity(const Entry& entry, Equation& equation) {
  if (!equation.convection) throw InputError("{} needs type = \"convection-diffusion\".", entry.place());
  Setting setting{entry.place(), spelling(entry), {}, 0};
  if (const toml::table* table = entry.node().as_table();
      table != nullptr && !table->contains("file") &&
      (table->contains("field") || table->contains("flux_of"))) {
    setting.values = carrier_of(Section(entry, "a velocity"));
  } else if (table != nullptr) {
    const FieldSource source = read_field(entry, 3);
    if (!equation.flow) equation.flow = source;
    for (const auto& component : source.components) setting.values.emplace_back(component);
  } else {
    return read_vector(entry);
  }
  setting.rows = count_of(setting.values);
  return setting;
}

/// Its three values are the heat, and the ends of its range.
Setting read_latent_heat(const Entry& entry) {
  if (!entry.node().is_table()) entry.refuse("must be a table, such as { value = 3.3e8, from = 0, to = 0 }");
  const Section section(entry, "a latent heat");
  const double value = section["value"].number();
  const double from = section["from"].number();
  const double to = section["to"].number();
  if (value < 0) section["value"].refuse("must not be negative");
  if (to < from) section["to"].refuse("must not be less than from");
  return {entry.place(), fmt::format("{} from {} to {}", value, from, to), {value, from, to}, 0};
}

void read_scalars(const Section& section, std::initializer_list<std::pair<const char*, const char*>> keys,
                  Settings& settings) {
  for (const auto& [key, variables] : keys) {
    if (section.has(key)) settings[key] = read_coefficient(section[key], variables);
  }
}

}  // namespace

Setting read_coefficient(const Entry& entry, std::string_view variables) {
  const expression::Expression value = read_scalar(entry, variables);
  return {entry.place(),
          value.constant() ? fmt::format("{}", value.node().constant) : spelling(entry),
          {value},
          0};
}

Setting read_formula(const Entry& entry, std::string_view variables) {
  if (is_field(entry)) entry.refuse("must be a formula");
  Setting setting = read_coefficient(entry, variables);
  if (setting.scalar().uses_live_field()) entry.refuse("must use no field");
  return setting;
}

Setting read_vector(const Entry& entry) {
  Setting setting{entry.place(), spelling(entry), {}, 0};
  for (const Entry& component : components_of(entry))
    setting.values.push_back(read_scalar(component, "xyzt"));
  setting.rows = count_of(setting.values);
  return setting;
}

Settings read_material(const Section& section, Equation& equation) {
  section.exclude("source", "power");
  Settings settings;
  if (section.has("diffusivity")) settings["diffusivity"] = read_diffusivity(section["diffusivity"]);
  if (section.has("latent_heat")) settings["latent_heat"] = read_latent_heat(section["latent_heat"]);
  if (section.has("velocity")) settings["velocity"] = read_velocity(section["velocity"], equation);
  if (section.has("dispersivity"))
    settings["dispersivity"] = read_dispersivity(section["dispersivity"], equation);
  read_scalars(section, {{"reaction", "xyzt"}, {"source", "xyztu"}, {"capacity", "xyztu"}, {"power", "t"}},
               settings);
  return settings;
}

Settings read_condition(const Section& section) {
  for (const char* other : {"flux", "power", "transfer"}) section.exclude("value", other);
  for (const char* other : {"value", "flux", "power", "transfer", "emissivity"})
    section.exclude("inlet", other);
  section.exclude("flux", "power");
  if (section.has("transfer") != section.has("ambient") &&
      (section.has("transfer") || !section.has("emissivity"))) {
    throw InputError("{} needs both transfer and ambient, or neither.", section.place());
  }
  Settings settings;
  read_scalars(section,
               {{"value", "xyzt"},
                {"inlet", "xyzt"},
                {"flux", "xyztu"},
                {"power", "t"},
                {"transfer", "xyztu"},
                {"emissivity", "xyztu"},
                {"ambient", "xyzt"}},
               settings);
  return settings;
}

}  // namespace weft::casefile

#include "physics/scalar/enthalpy.hpp"

#include <cmath>

#include "base/warnings.hpp"
#include "expression/calculus.hpp"
#include "physics/scalar/terms.hpp"

namespace weft::physics {

using expression::Expression, expression::Interval;

namespace {

/// How many times its surroundings a sharp peak is. Nothing diffuses the heat of a peak, so convection needs
/// the lower ones upwinded, while higher orders are more accurate with them by quadrature.
double sharpness(const casefile::Case& input) {
  return input.equation.convection ? 1.5 : input.discretisation.follows_curves() ? 20 : 3;
}

/// Leaves the chords in `rest`, and returns what is above them.
HeatPart split_off(const std::vector<expression::Peak>& peaks, HeatPart& rest) {
  const Expression u = expression::Variable::u;
  const HeatPart whole = rest;
  HeatPart sharp{rest.factor, 0.0, 0.0, true};
  for (const auto& [from, to, chord] : peaks) {
    const auto choice = [&, &low = from, &high = to](const Expression& inside, const Expression& outside) {
      return select(less(low, u), select(less(u, high), inside, outside), outside);
    };
    const Expression under_chord = (u - from) * chord.substituted(expression::Variable::u, (u + from) / 2);
    const Expression above = whole.heat - whole.heat.substituted(expression::Variable::u, from) - under_chord;
    sharp.heat = sharp.heat + above.substituted(expression::Variable::u, expression::clamp(u, from, to));
    sharp.capacity = choice(whole.capacity - chord, sharp.capacity);
    rest.capacity = choice(chord, rest.capacity);
  }
  rest.heat = whole.heat - sharp.heat;
  return sharp;
}

}  // namespace

const casefile::Setting& initial_of(const casefile::Case& input, const casefile::Settings& material) {
  return material.contains("initial") || !input.time ? material.at("initial") : input.time->initial;
}

Enthalpies::Enthalpies(const casefile::Case& input, const mesh::Mesh& mesh,
                       const std::vector<LabelSettings>& labels, double level)
    : input_(input), mesh_(mesh), labels_(labels), origin_(level) {
  for (Index label = 0; label < count_of(labels) && input.time && !input.time->from_steady; ++label) {
    if (mesh.is_cell_label(label))
      data_ = data_.with(over_mesh(initial_of(input, labels[label].settings).scalar(), 0, 0));
  }
  if (std::isfinite(data_.width())) origin_ = (data_.low + data_.high) / 2;
  for (const LabelSettings& label : labels) {
    for (const auto& [key, setting] : label.settings) {
      if (key == "value" || key == "inlet" || key == "ambient")
        data_ = data_.with(over_mesh(setting.scalar(), 0, input.time ? input.time->end : 0));
    }
  }
}

Interval Enthalpies::over_mesh(const Expression& formula, double u, double end) const {
  return expression::Enclosure(formula)({mesh_.bounds.low, mesh_.bounds.high, {u, u}, {0, end}});
}

/// Whether anything can take u above a value or, for a sign of -1, below it.
bool Enthalpies::may_pass(double sign, double value) const {
  return (sign > 0 ? data_.high > value : data_.low < value) || !input_.points.empty() ||
         !input_.periodics.empty() || std::ranges::any_of(labels_, [&](const LabelSettings& label) {
           return over_mesh(sign * supply(label.settings), value, input_.time ? input_.time->end : 0).high >
                  0;
         });
}

// A pure substance melts over a narrow range, which the solvers of higher orders need wider. That lies
// above the melting point, so that a body which starts there is solid, unless the case can only cool it.
HeatPart Enthalpies::latent_part(const casefile::Settings& material) const {
  const casefile::Setting& setting = material.at("latent_heat");
  const double value = setting.values[0].node().constant;
  double from = setting.values[1].node().constant;
  double to = setting.values[2].node().constant;

  const double capacity = over_mesh(material.at("capacity").scalar(), from, 0).high;
  double scale = value / capacity;
  if (data_.width() > 0 && !(scale > 0 && scale < data_.width())) scale = data_.width();
  if (!(scale > 0 && std::isfinite(scale))) scale = 1;
  const double narrowest = std::max((!input_.discretisation.follows_curves() ? 1e-6
                                     : input_.equation.convection            ? 1e-3
                                                                             : 1e-4) *
                                        scale,
                                    1e-9 * std::abs(from));
  if (to - from < narrowest) {
    const bool heated = may_pass(1, to);
    const auto starts_there = [&](const LabelSettings& label) {
      const auto own = label.settings.find("latent_heat");
      return own != label.settings.end() && own->second.text == setting.text &&
             initial_of(input_, label.settings).scalar().is(from);
    };
    if (from == to && heated && may_pass(-1, from) && input_.time && !input_.time->from_steady &&
        std::ranges::any_of(labels_, starts_there)) {
      warn("phase_at_start",
           "{}: u starts exactly at the melting point, {:g}, and is taken to be solid there. Set initial a "
           "little above or below it.",
           setting.place, from);
    }
    (heated ? to : from) = heated ? from + narrowest : to - narrowest;
  }
  const Expression u = expression::Variable::u;
  const double slope = value / (to - from);
  return {1.0, slope * (expression::clamp(u, from, to) - std::clamp(origin_, from, to)),
          select(less(from, u), select(less(u, to), slope, 0.0), 0.0),
          !(slope + capacity <= sharpness(input_) * capacity)};
}

std::vector<HeatPart> Enthalpies::of(const casefile::Settings& material) const {
  const Expression& capacity = material.at("capacity").scalar();
  std::vector<HeatPart> parts;
  if (const auto products = expression::separated(capacity)) {
    for (const auto& [factor, of_u] : *products) {
      HeatPart whole{factor, expression::antiderivative(of_u, origin_), of_u};
      const std::vector<expression::Peak> peaks =
          of_u.constant() ? std::vector<expression::Peak>()
                          : expression::peaks_of(of_u, origin_, sharpness(input_));
      // Without convection, linear elements lump all of it anyway.
      const bool splits =
          !peaks.empty() && (input_.equation.convection || input_.discretisation.follows_curves());
      whole.sharp = !peaks.empty() && !splits;
      if (splits) parts.push_back(split_off(peaks, whole));
      parts.push_back(whole);
    }
  } else {
    parts.push_back({1.0, expression::smooth_antiderivative(capacity, origin_), capacity});
  }
  if (const auto latent = material.find("latent_heat");
      latent != material.end() && !latent->second.scalar().is(0))
    parts.push_back(latent_part(material));
  return parts;
}

}  // namespace weft::physics

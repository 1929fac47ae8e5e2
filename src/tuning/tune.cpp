#include "tuning/tune.hpp"

#include <nlohmann/json.hpp>
#include <random>

#include "assembly/cpu_assembler.hpp"
#include "assembly/device/assembler.hpp"
#include "assembly/device/tuning.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "bench/bench_setup.hpp"
#include "mesh/refine.hpp"
#include "physics/trial_mesh.hpp"
#include "tuning/variant_search.hpp"

namespace weft::tuning {
namespace {

using Json = nlohmann::ordered_json;

struct MainKernel {
  assembly::CompiledIntegrand integrand;
  Shape shape;
  bool curved;
};

/// The one with the most cells.
MainKernel main_kernel(const mesh::Mesh& mesh, const assembly::WeakForm& form) {
  std::map<std::tuple<int, Shape, bool>, Index> cells;
  for (const mesh::Block<Index>& block : mesh.cells()) {
    for (Index first = 0; first < block.size(); first = block.end_of_run(first))
      cells[{form.of_label[block.labels[first]], block.shape, block.is_curved(first)}] +=
          block.end_of_run(first) - first;
  }
  const auto [integrand, shape, curved] =
      std::ranges::max_element(cells, {}, [](const auto& entry) { return entry.second; })->first;
  return {{form.integrands[integrand], 0, mesh.order()}, shape, curved};
}

class Tuner {
 public:
  Tuner(const assembly::Resources& resources, device::Device& device, bool json)
      : resources_(resources), device_(device), tuning_(device.info()), json_(json) {
    tuning_.check_writable();
  }

  /// `seconds` is read as time goes by, and says how much is left.
  void tune(const partition::DofMap& dofs, const assembly::WeakForm& form, const assembly::State& state,
            const std::function<double()>& seconds) {
    const auto [integrand, shape, curved] = main_kernel(dofs.mesh, form);
    const std::string name = assembly::kernel_name(integrand, shape, curved);
    const bool closed_form = integrand.order_for(shape, curved) == CLOSED_FORM;
    std::vector<assembly::Variant> variants = assembly::row_variants(device_.info(), closed_form);
    // A quadratic row has one order of loops.
    if (integrand.degree == 2)
      std::erase_if(variants,
                    [](const assembly::Variant& one) { return one.order == SQS || one.order == SSQ; });
    assembly::Variant start = tuning_.variant_for(name);
    if (!closed_form && start.order == CLOSED_FORM) start.order = QSS;

    const Values expected = make_values(dofs.pattern.size() + dofs.mesh.owned);
    const Values found = resources_.allocate(expected.size());
    const std::size_t entries = dofs.pattern.size();
    assembly::CpuAssembler(dofs, resources_.simd, integrand.form != TRANSPORT)
        .assemble(form, state, expected.first(entries), expected.subspan(entries));
    const auto checked_time = [&](const assembly::Variant& variant) {
      assembly::DeviceAssembler assembler(
          dofs, device_, {resources_.device_settings().memory, [&](const std::string& kernel) {
                            return kernel == name ? variant : tuning_.variant_for(kernel);
                          }});
      std::ranges::fill(found, NAN);
      assembler.assemble(form, state, found.first(entries), found.subspan(entries));
      const double error =
          std::max(bench::relative_difference(found.first(entries), expected.first(entries)),
                   bench::relative_difference(found.subspan(entries), expected.subspan(entries)));
      if (!(error <= 1e-13)) throw RunError("its result is off by {:.1e} of the largest entry.", error);
      return bench::time_passes(Comm(MPI_COMM_SELF), 0.005, [&] { assembler.run({}, {}); }).best;
    };
    const auto measure = [&](const assembly::Variant& variant) -> std::optional<double> {
      try {
        return checked_time(variant);
      } catch (const RunError& error) {
        notice("{}: leaving out {}: {}", name, variant.text(), error.what());
        return {};
      }
    };
    const std::vector<Trial> trials =
        search_variants(variants, start, measure, [&] { return seconds() > 0; });
    if (trials.empty())
      throw RunError("{} failed in every variant that was tried of {}. Use --device cpu.",
                     device_.info().name, name);
    tuning_.store(name, trials[0].variant);
    double cells = 0;
    for (const mesh::Block<Index>& block : dofs.mesh.cells()) cells += block.size();
    record(name, trials, start, count_of(variants), cells);
  }

  void finish() const {
    if (!json_) return report("Stored in {}", tuning_.file().string());
    print_report(Json{{"device", device_.info().name}, {"file", tuning_.file()}, {"kernels", results_}}.dump(
        2, ' ', false, Json::error_handler_t::replace));
  }

 private:
  void record(const std::string& name, const std::vector<Trial>& trials, const assembly::Variant& start,
              Index variants, double cells) {
    Json& result = results_.emplace_back(Json{{"kernel", name}, {"items", cells}, {"variants", variants}});
    for (const auto& [variant, seconds] : trials)
      result["trials"].push_back({{"variant", variant.text()}, {"ns_per_item", 1e9 * seconds / cells}});
    if (json_) return;
    const auto before = std::ranges::find(trials, start, &Trial::variant);
    report("{}: {:.3g} ns a cell{}, from {} of {}\n    {}", name, 1e9 * trials[0].seconds / cells,
           before == trials.end() ? "" : fmt::format(" (was {:.3g})", 1e9 * before->seconds / cells),
           trials.size(), counted(variants, "variant"), trials[0].variant.text());
  }

  const assembly::Resources& resources_;
  device::Device& device_;
  assembly::Tuning tuning_;
  bool json_;
  Json results_ = Json::array();
};

/// A box whose tetrahedra, as in a real mesh, give rows of many lengths. On a regular one other variants win.
mesh::MeshSlice irregular_box(const Comm& comm, Shape shape, double cells) {
  constexpr int levels = 2;
  const mesh::Box box = mesh::box_of_about(shape, cells / (1 << 3 * levels));
  mesh::MeshSlice slice = mesh::make_box(comm, box);
  std::mt19937 random(1);
  std::uniform_real_distribution<double> shift(-0.15, 0.15);
  for (Point& point : slice.points) {
    for (double& coordinate : point) coordinate += shift(random) / static_cast<double>(box.cells[0]);
  }
  for (int level = 0; level < levels; ++level) mesh::refine(comm, slice);
  return slice;
}

void tune_usual_kernels(Tuner& tuner, const device::DeviceInfo& device,
                        const std::function<double()>& seconds_left) {
  constexpr std::array shapes{Shape::tetrahedron, Shape::prism, Shape::hexahedron};
  const Comm alone(MPI_COMM_SELF);
  int kernels_left = 2 * shapes.size();
  for (const Shape shape : shapes) {
    // Enough rows to fill the device several times.
    const double cells = 4000.0 * device.compute_units * mesh::cell_count({shape});
    const partition::Domain domain = partition::distribute(alone, irregular_box(alone, shape, cells));
    for (const Form form : {LAPLACE, TRANSPORT}) {
      const double for_the_others = seconds_left() * (1 - 1.0 / kernels_left--);
      if (seconds_left() > 0 || kernels_left + 1 == 2 * shapes.size())
        tuner.tune(domain, assembly::plain_form(domain.mesh, form), {},
                   [&] { return seconds_left() - for_the_others; });
    }
    if (seconds_left() <= 0 && kernels_left > 0)
      return notice("the time ran out before all kernels were tuned. Raise --seconds.");
  }
}

/// The case, with no larger a mesh than it takes to fill any device.
casefile::Case case_to_tune(const Comm& comm, const bench::BenchRequest& request) {
  constexpr double cells_for_rank = 8e6;
  casefile::Case input = casefile::load_case(comm, request.case_file, request.overrides);
  casefile::require_continuous_scalar(input, "weft tune");
  std::vector<std::string> overrides =
      physics::coarser_mesh(input, cells_for_rank * comm.size()).value_or(std::vector<std::string>());
  if (overrides.empty()) return input;
  notice("tuning with {}, which is enough to fill a device.", listed(overrides));
  overrides.insert(overrides.begin(), request.overrides.begin(), request.overrides.end());
  return casefile::load_case(comm, request.case_file, overrides);
}

}  // namespace

// All ranks share a case's mesh, as in a run, and each that drives a device tunes it on its own part.
void tune(const Comm& comm, const bench::BenchRequest& request) {
  const Stopwatch watch;
  const auto seconds_left = [&] { return request.seconds - watch.seconds(); };
  assembly::ResourceRequest wanted = request.resources;
  wanted.processors = assembly::Processors::all;  // One rank to a device, so that nothing disturbs its times.
  const assembly::Resources resources(comm, wanted);
  device::Device* device = resources.device();
  std::optional<Tuner> tuner;
  if (device != nullptr) {
    tuner.emplace(resources, *device, request.json);
    if (!request.json) report("{}, driver {}", device->info().name, device->info().driver);
  }

  if (request.case_file.empty()) {
    if (tuner) tune_usual_kernels(*tuner, device->info(), seconds_left);
  } else {
    const casefile::Case input = case_to_tune(comm, request);
    bench::BenchSetup setup = [&] {
      const WithoutReport quiet;
      return bench::BenchSetup(input, resources);
    }();
    setup.system.drop_assembler();
    if (tuner && setup.system.dofs().rows() == 0)
      throw InputError("{} is too small to tune on {} ranks. Use fewer.", input.mesh.place, comm.size());
    if (tuner) tuner->tune(setup.system.dofs(), setup.problem.terms.steady, setup.state, seconds_left);
  }
  if (tuner) tuner->finish();
}

void print_devices(const Comm& comm, bool json) {
  if (!comm.is_root()) return;
  const std::vector<device::DeviceInfo> devices = device::list_devices();
  const bool any_usable = std::ranges::any_of(devices, &device::DeviceInfo::doubles);
  const std::vector<device::DeviceInfo> usable =
      any_usable ? device::usable_devices(devices) : std::vector<device::DeviceInfo>();
  Json list = Json::array();
  for (const device::DeviceInfo& device : devices) {
    const bool used = std::ranges::count(usable, device.index, &device::DeviceInfo::index) > 0;
    std::vector<std::string> tuned;
    const assembly::Tuning tuning(device);
    for (const auto& [kernel, variant] : tuning.winners()) tuned.push_back(kernel);
    list.push_back({{"name", device.name},
                    {"platform", device.platform},
                    {"driver", device.driver},
                    {"uuid", device.uuid},
                    {"cpu", device.is_cpu},
                    {"doubles", device.doubles},
                    {"compute_units", device.compute_units},
                    {"memory_mb", device.memory >> 20},
                    {"local_memory_kb", device.local_memory >> 10},
                    {"used", used},
                    {"tuned", tuned}});
    if (json) continue;
    report("{}\n    {}, driver {}\n    {}, {:.1f} GB, {} kB of local memory\n    {}", device.name,
           device.platform, device.driver, counted(device.compute_units, "compute unit"),
           static_cast<double>(device.memory) / (1 << 30), device.local_memory >> 10,
           !device.doubles ? "not used: it has no double precision"
           : !used         ? "not used: it runs on the CPU, and there is another device"
           : tuned.empty() ? "used; not tuned"
                           : "used; tuned for " + counted(count_of(tuned), "kernel"));
  }
  if (json) return print_report(list.dump(2, ' ', false, Json::error_handler_t::replace));
  if (devices.empty()) report("There is no OpenCL device. Install your GPU's OpenCL driver.");
}

}  // namespace weft::tuning

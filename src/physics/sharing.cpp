#include "physics/sharing.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/cores.hpp"
#include "device/device.hpp"
#include "io/read_mesh.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

using Json = nlohmann::ordered_json;

/// What one solve costs, in products with the matrix on one thread: with building the preconditioner and the
/// mesh's own set-up, and in a time step.
constexpr double products_in_steady_run = 400;
constexpr double products_in_time_step = 50;

template <class Work>
double best_of_three(Work&& work) {
  double best = std::numeric_limits<double>::infinity();
  for (int attempt = 0; attempt < 3; ++attempt) best = std::min(best, work());
  return best;
}

double measured_weight(const casefile::Case& input, const assembly::Resources& resources, bool solved,
                       Shape shape, double cells) {
  const Comm alone(MPI_COMM_SELF);
  const int order = input.discretisation.order;
  const double wanted =
      std::min(cells / resources.comm.size(), std::min(1e5 * resources.threads, 2e6) / (order == 1 ? 1 : 8));
  const partition::Domain box =
      partition::distribute(alone, mesh::make_box(alone, mesh::box_of_about(shape, wanted)));
  const std::optional<partition::DofMap> quadratic = quadratic_nodes_of(box, order == 2);
  const partition::DofMap& sample = quadratic ? *quadratic : box;
  const assembly::WeakForm form =
      assembly::plain_form(sample.mesh, input.equation.convection ? TRANSPORT : LAPLACE);
  const std::unique_ptr<assembly::Assembler> assembler =
      resources.assembler(sample, !input.equation.convection);
  const Values matrix = resources.allocate(sample.pattern.size());
  const Values load = resources.allocate(sample.mesh.owned);
  assembler->assemble(form, {}, matrix, load);

  resources.comm.sync();  // The ranks of a node are timed as they will run: all at once.
  const double loop = best_of_three([&] {
    const assembly::Effort effort = assembler->assemble(form, {}, matrix, load);
    return std::max(effort.cpu.seconds, effort.device.seconds);
  });
  if (!solved) return 1 / loop;
  Array<double> result(load.size());
  const double product = best_of_three([&] {
    const Stopwatch watch;
    for (Index row = 0; row < sample.mesh.owned; ++row)
      result[row] = solve::row_product(sample.pattern, matrix, row, load);
    return watch.seconds();
  });
  // So short a time is noisy, and the cores of one job are alike.
  return 1 /
         (loop + (input.time ? products_in_time_step : products_in_steady_run) * resources.comm.min(product));
}

/// One side of one rank. The CPUs of all ranks are one worker, number -1.
struct Work {
  int worker;
  assembly::Effort::Side side;
  std::array<char, 128> name{};
};

/// No fewer than the file has, as a rule. A file that cannot be read gets its error later.
double cells_in(const std::filesystem::path& file) {
  constexpr double bytes_of_cell = 40;
  constexpr double bytes_of_compressed_cell = 4;
  std::error_code unknown;
  const auto bytes = [&](const std::filesystem::path& path) {
    const auto size = static_cast<double>(file_size(path, unknown));
    return unknown ? HUGE_VAL : size;
  };
  if (file.extension() != ".xdmf") return bytes(file) / bytes_of_cell;
  return bytes(file) / bytes_of_cell +
         bytes(std::filesystem::path(file).replace_extension(".h5")) / bytes_of_compressed_cell;
}

}  // namespace

double useful_threads(const casefile::Case& input) {
  constexpr double linear_cells_for_thread = 10'000;
  if (input.physics == casefile::Physics::solidification || io::is_cad_file(input.mesh.file) || input.adapt)
    return HUGE_VAL;
  const casefile::MeshSource& mesh = input.mesh;
  const casefile::DiscretisationSettings& method = input.discretisation;
  const int dimension = mesh.box ? dimension_of(mesh.box->shape) : 3;
  const double cells =
      (mesh.box ? mesh::cell_count(*mesh.box) : cells_in(mesh.file)) * std::pow(2, dimension * mesh.refine);
  // A tetrahedron has a sixth of a vertex, and the other cells a half or a whole.
  const double vertices = mesh.box && mesh.box->shape != Shape::tetrahedron ? 3 : 1;
  double of_members = 0;
  for (const casefile::Case& member : input.members)
    of_members += (member.physics == casefile::Physics::scalar ? 1 : 20) *
                  std::pow(member.discretisation.order, dimension);
  const double work = of_members > 0 ? of_members
                      : input.physics == casefile::Physics::euler
                          ? 10
                          : (method.discontinuous ? 20 : 1) * std::pow(method.order, dimension);
  return cells * vertices * work / linear_cells_for_thread;
}

Distribution distribution_for(const casefile::Case& input, const assembly::Resources& resources,
                              bool solved) {
  if (resources.processors != assembly::Processors::all) return {};
  const auto kind = static_cast<GlobalIndex>(std::hash<std::string>()(resources.description()));
  if (resources.comm.min(kind) == resources.comm.max(kind)) return {};
  return {.weight = [&, solved](Shape shape, double cells) {
    return measured_weight(input, resources, solved, shape, cells);
  }};
}

Json devices_summary(const assembly::Resources& resources, const assembly::Effort& effort) {
  std::vector<Work> mine;
  const auto add = [&](int worker, assembly::Effort::Side side, std::string_view name) {
    Work& work = mine.emplace_back(Work{worker, side});
    name.copy(work.name.data(), work.name.size() - 1);
  };
  if (resources.processors != assembly::Processors::opencl) add(-1, effort.cpu, "cpu");
  if (resources.device() != nullptr)
    add(resources.device_leader(), effort.device, resources.device()->info().name);

  const auto rows = resources.comm.sum<double>(effort.cpu.rows + effort.device.rows);
  std::map<int, Json> workers;
  for (const auto& [worker, side, name] : resources.comm.gather(mine)) {
    Json& entry =
        workers.try_emplace(worker, Json{{"name", name.data()}, {"share", 0.0}, {"loop_seconds", 0.0}})
            .first->second;
    entry["share"] = entry["share"].get<double>() + side.rows;
    entry["loop_seconds"] = std::max(entry["loop_seconds"].get<double>(), side.seconds);
  }
  Json list = Json::array();
  for (auto& [worker, entry] : workers) {
    entry["share"] = rows > 0 ? entry["share"].get<double>() / rows : 0;
    list.push_back(entry);
  }
  return list;
}

EnergyMeter::EnergyMeter(const assembly::Resources& resources) : resources_(resources) {
  if (Node(resources.comm).comm().is_root()) cpu_.emplace();
  if (resources.leads_device()) gpu_.emplace(resources.device()->info().uuid);
}

Json EnergyMeter::summary() {
  Json energy = Json::object();
  const auto add = [&](const char* key, auto& meter) {
    const double total = resources_.comm.sum(meter ? meter->joules().value_or(NAN) : 0.0);
    if (resources_.comm.any(meter.has_value()) && !std::isnan(total)) energy[key] = total;
  };
  add("cpu_joules", cpu_);
  add("device_joules", gpu_);
  return energy;
}

}  // namespace weft::physics

// The compiled part of the Python package: `weft::Simulation`, with NumPy arrays. weft/_core.pyi has its
// types.

#include <pybind11/functional.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <mutex>

#include "weft/simulation.hpp"

namespace py = pybind11;

namespace weft {
namespace {

template <class T>
using InputArray = py::array_t<T, py::array::c_style | py::array::forcecast>;

/// Without a copy.
template <class T>
py::array_t<T> to_numpy(std::vector<T>&& values) {
  auto* held = new std::vector<T>(std::move(values));
  const py::capsule owner(held, [](void* vector) { delete static_cast<std::vector<T>*>(vector); });
  return py::array_t<T>(std::ssize(*held), held->data(), owner);
}

template <class T>
std::vector<T> to_vector(const InputArray<T>& array) {
  return {array.data(), array.data() + array.size()};
}

/// A message may quote bytes of a file that are not UTF-8.
py::str to_text(std::string_view text) {
  return py::reinterpret_steal<py::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

std::optional<Runtime> runtime;
/// Recursive, since Python may collect a simulation while another one prints.
std::recursive_mutex turn;

/// Ending a simulation calls MPI, so it too waits for its turn.
struct EndInTurn {
  void operator()(Simulation* simulation) const {
    const py::gil_scoped_release released;
    const std::scoped_lock lock(turn);
    delete simulation;
  }
};

/// Lets other Python threads run meanwhile, but not call Weft. A signal that stopped the work comes before
/// the failure that it caused.
template <class Work>
auto call_weft(Work&& work) {
  try {
    const py::gil_scoped_release released;
    const std::scoped_lock lock(turn);
    if (!runtime) runtime.emplace();
    return work();
  } catch (const Failure& failure) {
    if (PyErr_CheckSignals() == 0) {
      const char* name = failure.cause() == Failure::Cause::input ? "InputError" : "RunError";
      PyErr_SetObject(py::module_::import("weft._errors").attr(name).ptr(), to_text(failure.what()).ptr());
    }
    throw py::error_already_set();
  }
}

std::string mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.data();
}

MeshArrays make_mesh(const InputArray<double>& points,
                     const std::vector<std::tuple<int, InputArray<std::int64_t>, std::string>>& elements) {
  MeshArrays mesh{static_cast<int>(points.shape(1)), to_vector(points), {}};
  for (const auto& [type, nodes, group] : elements)
    mesh.elements.push_back({static_cast<ElementType>(type), to_vector(nodes), group});
  return mesh;
}

Simulation make_simulation(const std::optional<std::filesystem::path>& file, const std::string& text,
                           const MeshArrays* mesh, std::optional<MPI_Fint> comm,
                           const std::vector<std::string>& overrides, int threads, int device,
                           bool keeps_mesh, bool reports, const std::function<void(py::bytes)>& listener) {
  const SimulationOptions options{.overrides = overrides,
                                  .threads = threads,
                                  .device = static_cast<Device>(device),
                                  .ordering = NodeOrdering::vtk,
                                  .keeps_mesh = keeps_mesh,
                                  .reports = reports,
                                  .listener =
                                      [listener](std::string_view line) {
                                        const py::gil_scoped_acquire held;
                                        listener(py::bytes(line));
                                      },
                                  .stops_on_signals = true};
  return call_weft([&] {
    MPI_Comm ranks = comm ? MPI_Comm_f2c(*comm) : MPI_COMM_WORLD;
    return file ? Simulation::from_file(ranks, *file, options, mesh)
                : Simulation::from_text(ranks, text, options, mesh);
  });
}

py::dict to_python(Result result) {
  py::list cells, snapshots;
  py::dict regions, tables, all;
  for (ElementArray& block : result.mesh.elements)
    cells.append(py::make_tuple(static_cast<int>(block.type), to_numpy(std::move(block.vertices))));
  for (auto& [name, members] : result.regions) regions[to_text(name)] = to_numpy(std::move(members));
  for (const auto& [name, text] : result.tables) tables[to_text(name)] = to_text(text);
  for (Snapshot& snapshot : result.snapshots) {
    py::dict fields;
    for (auto& [name, field] : snapshot.fields)
      fields[to_text(name)] = py::make_tuple(field.on_cells, field.width, to_numpy(std::move(field.values)));
    snapshots.append(py::make_tuple(snapshot.time, fields));
  }
  all["summary"] = result.summary;
  all["coordinates"] = to_numpy(std::move(result.mesh.coordinates));
  all["cells"] = cells;
  all["regions"] = regions;
  all["tables"] = tables;
  all["snapshots"] = snapshots;
  return all;
}

py::dict run(Simulation& simulation, const std::vector<std::string>& overrides,
             const std::optional<std::filesystem::path>& output,
             const std::optional<std::filesystem::path>& restart, bool series) {
  return to_python(call_weft(
      [&] { return simulation.run({overrides, output.value_or(""), restart.value_or(""), series}); }));
}

py::tuple assemble(Simulation& simulation, const std::vector<std::string>& overrides, bool fixed) {
  SparseSystem system = call_weft(
      [&] { return simulation.assemble(fixed ? FixedRows::applied : FixedRows::ignored, overrides); });
  return py::make_tuple(to_numpy(std::move(system.values)), to_numpy(std::move(system.columns)),
                        to_numpy(std::move(system.row_starts)), to_numpy(std::move(system.right_side)));
}

}  // namespace
}  // namespace weft

PYBIND11_MODULE(_core, module) {
  using namespace weft;
  module.attr("version") = version;
  module.def("mpi_library", mpi_library);
  // mpi4py ends MPI later than any handler of `atexit`.
  py::module_::import("atexit").attr("register")(py::cpp_function([] { runtime.reset(); }));

  py::class_<MeshArrays>(module, "MeshArrays").def(py::init(&make_mesh));
  py::class_<Simulation, std::unique_ptr<Simulation, EndInTurn>>(module, "Simulation")
      .def(py::init(&make_simulation))
      .def("check", [](Simulation& simulation) { call_weft([&] { simulation.check(); }); })
      .def("run", run)
      .def("assemble", assemble);
}

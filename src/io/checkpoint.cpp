#include "io/checkpoint.hpp"

#include <bit>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/hdf5.hpp"

namespace weft::io {
namespace {

namespace fs = std::filesystem;

constexpr GlobalIndex format_version = 1;
constexpr const char* format_name = "/weft_checkpoint_format";

/// A hash of some words in order. Those of separate items are combined by XOR, which makes the result the
/// same however the items are spread over the ranks.
class Hash {
 public:
  Hash& add(GlobalIndex word) {
    state_ = (state_ ^ static_cast<std::uint64_t>(word)) * 0x9e3779b97f4a7c15;
    state_ = (state_ ^ state_ >> 29) * 0xbf58476d1ce4e5b9;
    state_ ^= state_ >> 32;
    return *this;
  }
  Hash& add(double number) { return add(std::bit_cast<GlobalIndex>(number + 0.0)); }  // -0 becomes 0
  GlobalIndex value() const { return static_cast<GlobalIndex>(state_); }

 private:
  std::uint64_t state_ = 1;
};

GlobalIndex combined(const Comm& comm, GlobalIndex hash) {
  std::array all{hash};
  comm.reduce(all, MPI_BXOR);
  return all[0];
}

/// The numbers of vertices and of cells, and a hash of both. Groups are left out, and so is the order of
/// cells and corners, which a conversion may change.
std::vector<GlobalIndex> identity_of(const Comm& comm, const mesh::Mesh& mesh) {
  GlobalIndex hash = 0;
  GlobalIndex cells = 0;
  for (Index vertex = 0; vertex < mesh.owned; ++vertex) {
    const auto [x, y, z] = mesh.points[vertex];
    hash ^= Hash().add(mesh.vertex_ids[vertex]).add(x).add(y).add(z).value();
  }
  for (const mesh::Block<Index>& block : mesh.cells()) {
    for (Index cell = 0; cell < block.size(); ++cell) {
      if (!mesh.owns(block[cell])) continue;
      GlobalIndex corners = 0;
      for (const Index vertex : block[cell]) corners ^= Hash().add(mesh.vertex_ids[vertex]).value();
      hash ^= Hash().add(corners).value();
      ++cells;
    }
  }
  return {comm.sum<GlobalIndex>(mesh.owned), comm.sum(cells), combined(comm, hash)};
}

GlobalIndex checksum_of(const Comm& comm, const mesh::Mesh& mesh, const Checkpoint& checkpoint) {
  GlobalIndex sum = 0;
  if (comm.is_root()) {
    Hash hash;
    hash.add(GlobalIndex{checkpoint.step}).add(checkpoint.time).add(checkpoint.step_size);
    for (const auto& [name, list] : checkpoint.lists) {
      for (const double number : list) hash.add(number);
    }
    sum = hash.value();
  }
  for (Index vertex = 0; vertex < mesh.owned; ++vertex) {
    Hash hash;
    hash.add(mesh.vertex_ids[vertex]);
    for (const auto& [name, field] : checkpoint.fields) hash.add(field[vertex]);
    sum ^= hash.value();
  }
  return combined(comm, sum);
}

InputError damaged(const fs::path& file) {
  return InputError("{}: this checkpoint is damaged. Copy it again, or start without --restart.",
                    file.string());
}

template <class T>
std::vector<T> read_list(const Hdf5File& file, const std::string& name) {
  const Array<T> list = file.read<T>(name, {0, file.shape(name).rows});
  return {list.begin(), list.end()};
}

template <class T>
std::vector<T> read_header(const Hdf5File& file, const std::string& name, std::size_t count) {
  std::vector<T> numbers = read_list<T>(file, name);
  if (numbers.size() != count) throw damaged(file.path());
  return numbers;
}

void refuse_other_mesh(const Comm& comm, const mesh::Mesh& mesh, const Hdf5File& file) {
  const std::vector<GlobalIndex> here = identity_of(comm, mesh);
  const std::vector<GlobalIndex> there = read_header<GlobalIndex>(file, "/mesh", here.size());
  if (here == there) return;
  const auto size = [](const std::vector<GlobalIndex>& identity) {
    return fmt::format("{} and {}", counted(identity[0], "vertex", "vertices"), counted(identity[1], "cell"));
  };
  throw InputError(
      "{}: this checkpoint is from another mesh than {}: {}. Keep the [mesh] and [discretization] of the run "
      "that wrote it, and its contacts and inner boundaries, which add vertices.",
      file.path().string(), mesh.name,
      size(here) == size(there) ? "the vertices lie elsewhere, or are numbered or joined differently"
                                : fmt::format("it has {}, not {}", size(there), size(here)));
}

}  // namespace

const Array<double>& Checkpoint::field(const std::string& name) const {
  const auto found = fields.find(name);
  if (found == fields.end()) {
    throw InputError("{}: this checkpoint has no field {}; it is from another kind of equation.",
                     file.string(), name);
  }
  return found->second;
}

CheckpointWriter::CheckpointWriter(const Comm& comm, const mesh::Mesh& mesh, bool curved)
    : comm_(comm),
      mesh_(mesh),
      order_(vertex_order(comm, mesh)),
      identity_(identity_of(comm, mesh)),
      curved_(curved) {}

void CheckpointWriter::stage(const Checkpoint& checkpoint, OutputFolder& folder) const {
  Hdf5File file = Hdf5File::create(comm_, folder.stage(std::string(checkpoint_name)));
  const auto write_list = [&]<class T>(const std::string& name, const std::vector<T>& list) {
    file.write<T>(name, std::span(list).first(comm_.is_root() ? list.size() : 0), 1);
  };
  write_list(format_name, std::vector{format_version});
  write_list("/mesh", identity_);
  write_list("/curved", std::vector{curved_ ? 1 : 0});
  write_list("/step", std::vector{checkpoint.step});
  write_list("/time", std::vector{checkpoint.time});
  write_list("/step_size", std::vector{checkpoint.step_size});
  write_list("/checksum", std::vector{checksum_of(comm_, mesh_, checkpoint)});
  for (const auto& [name, list] : checkpoint.lists) write_list("/lists/" + name, list);
  for (const auto& [name, field] : checkpoint.fields)
    file.write<double>("/fields/" + name, order_.arrange(field), 1);
  file.close();
}

fs::path find_checkpoint(const Comm& comm, const fs::path& place) {
  std::error_code absent;
  fs::path path = fs::is_directory(place, absent) ? place / checkpoint_name : place;
  if (comm.is_root()) {
    if (!fs::exists(path, absent)) {
      throw InputError(
          "{}: there is no checkpoint to restart from. A transient run writes one at its end, on SIGTERM or "
          "SIGUSR1, and every output.checkpoint steps.",
          path.string());
    }
    const Hdf5File file = Hdf5File::open(comm, path);
    if (!file.has(format_name)) {
      throw InputError("{}: this is not a checkpoint. Give --restart the output folder of a transient run.",
                       path.string());
    }
    if (const GlobalIndex found = read_header<GlobalIndex>(file, format_name, 1)[0];
        found != format_version) {
      throw InputError("{}: this checkpoint has format {}, and this Weft reads format {}. Use a later Weft.",
                       path.string(), found, format_version);
    }
  }
  comm.sync();
  return path;
}

bool follows_curves(const Comm& comm, const fs::path& path) {
  const Hdf5File file = Hdf5File::open(comm, path);
  return file.has("/curved") && read_header<Index>(file, "/curved", 1)[0] != 0;
}

Checkpoint read_checkpoint(const Comm& comm, const mesh::Mesh& mesh, const fs::path& path) {
  const Hdf5File file = Hdf5File::open(comm, path);
  refuse_other_mesh(comm, mesh, file);
  Checkpoint checkpoint{path,
                        read_header<Index>(file, "/step", 1)[0],
                        read_header<double>(file, "/time", 1)[0],
                        read_header<double>(file, "/step_size", 1)[0],
                        {},
                        {}};
  for (const std::string& name : file.names_in("/lists"))
    checkpoint.lists[name] =
        comm.is_root() ? read_list<double>(file, "/lists/" + name) : std::vector<double>();

  const Share share = even_share(comm, comm.sum<GlobalIndex>(mesh.owned));
  const Lookup lookup(comm, share.count, mesh.vertex_ids);
  for (const std::string& name : file.names_in("/fields"))
    checkpoint.fields[name] = lookup(file.read<double>("/fields/" + name, share));
  if (checksum_of(comm, mesh, checkpoint) != read_header<GlobalIndex>(file, "/checksum", 1)[0])
    throw damaged(path);
  return checkpoint;
}

}  // namespace weft::io

#include "base/parallel.hpp"
#include "io/hdf5.hpp"
#include "support/scratch.hpp"

namespace weft {
namespace {

// It takes 2 GiB of memory and of disk, so scripts/test --full asks for it by name.
TEST(Hdf5, DISABLED_OneRankWritesOverTwoGibibytes) {
  const Scratch scratch;
  const Comm comm = world();
  constexpr int width = 3;
  const GlobalIndex rows = comm.is_root() ? (GlobalIndex{1} << 31) / (width * sizeof(double)) + 5 : 4;
  const GlobalIndex first = comm.offset(rows);
  Hdf5File file = Hdf5File::create(comm, scratch.path() / "large.h5");
  file.write<double>(
      "/numbers",
      tabulated(rows * width, [&](GlobalIndex i) { return static_cast<double>(first * width + i); }), width);
  file.close();

  const Array<double> read = Hdf5File::open(comm, file.path()).read<double>("/numbers", {first, rows});
  EXPECT_TRUE(
      selected(count_of(read), [&](Index i) { return read[i] != 1.0 * (first * width + i); }).empty());
}

}  // namespace
}  // namespace weft

#include "base/memory.hpp"

#include <cmath>

#include "support/scratch.hpp"

namespace weft {
namespace {

TEST(Memory, TheTightestControlGroupOfEitherVersionIsTheLimit) {
  const Scratch scratch;
  for (const char* folder : {"memory/slurm/job_7/step_0", "cpu,cpuacct/slurm", "job/step"})
    std::filesystem::create_directories(scratch.path() / folder);
  scratch.write("memory/memory.limit_in_bytes", "9223372036854771712\n");
  scratch.write("memory/slurm/job_7/memory.limit_in_bytes", "3000000000\n");
  scratch.write("memory/slurm/job_7/step_0/memory.limit_in_bytes", "4000000000\n");
  scratch.write("cpu,cpuacct/slurm/memory.limit_in_bytes", "1\n");
  scratch.write("job/memory.max", "5000000000\n");
  scratch.write("job/step/memory.max", "max\n");
  const auto limit = [&](std::string_view groups) {
    return control_group_limit(scratch.write("cgroup", groups), scratch.path());
  };
  EXPECT_EQ(limit("5:cpu,cpuacct:/slurm\n4:memory:/slurm/job_7/step_0/task_0\n1:name=systemd:/\n0::/\n"),
            3e9);
  EXPECT_EQ(limit("0::/job/step\n"), 5e9);
  EXPECT_EQ(limit("0::/\n"), HUGE_VAL);
}

}  // namespace
}  // namespace weft

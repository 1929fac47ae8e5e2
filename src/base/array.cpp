#include "base/array.hpp"

#include <sys/mman.h>

#include <cstdlib>

namespace weft {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

}  // namespace

// Large arrays are mapped directly: the heap would keep their pages once they are freed, and would hand out
// pages that another thread has touched.
void* allocate_aligned(std::size_t bytes) {
  if (bytes < huge_page) return ::operator new(bytes, std::align_val_t{cache_line});

  const std::size_t length = round_up(bytes, huge_page);
  void* mapping = mmap(nullptr, length + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<std::uintptr_t>(mapping);
  const std::size_t lead = round_up(address, huge_page) - address;
  char* memory = static_cast<char*>(mapping) + lead;
  if (lead > 0) munmap(mapping, lead);
  munmap(memory + length, huge_page - lead);
  madvise(memory, length, MADV_HUGEPAGE);  // Only advice: small pages give the same results.
  return memory;
}

void free_aligned(void* memory, std::size_t bytes) noexcept {
  if (bytes < huge_page) {
    ::operator delete(memory, std::align_val_t{cache_line});
  } else {
    munmap(memory, round_up(bytes, huge_page));
  }
}

}  // namespace weft

#include "base/array.hpp"

#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <mutex>
#include <span>

#include "base/cores.hpp"

namespace weft::inline base {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t most_spares =
    4096;  ///< each may be a mapping of its own, and a process may have 65,000

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

char* map_aligned(std::size_t length) {
  void* mapping =
      mmap(nullptr, length + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const auto address = reinterpret_cast<std::uintptr_t>(mapping);
  const std::size_t lead = round_up(address, huge_page) - address;
  char* memory = static_cast<char*>(mapping) + lead;
  if (lead > 0) munmap(mapping, lead);
  munmap(memory + length, huge_page - lead);
  madvise(memory, length, MADV_HUGEPAGE);  // Only advice: small pages give the same results.
  return memory;
}

/// The memory of freed arrays. Moving a huge page into a new array is far cheaper than having the kernel find
/// and clear a fresh one, above all in a virtual machine.
class Spares {
 public:
  Spares() {
    pages_.reserve(most_spares);
    arrays_.reserve(most_whole);
  }

  /// An iteration frees and asks for vectors of one length, so the last few small arrays stay whole.
  void keep(std::span<char> array) noexcept {
    const std::scoped_lock lock(mutex_);
    if (array.size() > largest_whole || !suits_any_thread()) return keep_pages(array);
    if (arrays_.size() == most_whole) break_up_arrays();
    arrays_.push_back(array);
  }

  /// Null if there is none of that length.
  char* take_whole(std::size_t length) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(arrays_, length, &std::span<char>::size);
    if (found == arrays_.end()) return nullptr;
    char* memory = found->data();
    arrays_.erase(found);
    return memory;
  }

  /// Moves pages under a new mapping.
  void back(std::span<char> array) {
    const std::scoped_lock lock(mutex_);
    break_up_arrays();
    for (; array.size() >= huge_page && !pages_.empty();
         array = array.subspan(huge_page), pages_.pop_back()) {
      if (mremap(pages_.back(), huge_page, huge_page, MREMAP_MAYMOVE | MREMAP_FIXED, array.data()) ==
          MAP_FAILED)
        throw std::bad_alloc();
    }
  }

  void release() {
    const std::scoped_lock lock(mutex_);
    break_up_arrays();
    for (char* page : pages_) munmap(page, huge_page);
    pages_.clear();
  }

 private:
  static constexpr std::size_t most_whole = 16;
  static constexpr std::size_t largest_whole = 16 * huge_page;

  void break_up_arrays() noexcept {
    for (const std::span<char> array : arrays_) keep_pages(array);
    arrays_.clear();
  }

  /// Otherwise a used page might lie near the wrong one.
  static bool suits_any_thread() noexcept { return omp_get_max_threads() == 1 || has_uniform_memory(); }

  void keep_pages(std::span<char> array) noexcept {
    const bool suits_any = suits_any_thread();
    for (unsigned char touched = 0; suits_any && array.size() >= huge_page && pages_.size() < most_spares;
         array = array.subspan(huge_page)) {
      if (mincore(array.data(), 1, &touched) != 0 || (touched & 1U) == 0) break;
      pages_.push_back(array.data());
    }
    if (!array.empty()) munmap(array.data(), array.size());
  }

  std::mutex mutex_;
  std::vector<char*> pages_;
  std::vector<std::span<char>> arrays_;
};

/// The end of a small array lies on small pages, or a job's vectors would take half as much again.
std::size_t mapped_length(std::size_t bytes) {
  constexpr std::size_t largest_small_page = 64 << 10;
  return round_up(bytes, bytes < 8 * huge_page ? largest_small_page : huge_page);
}

// It is never destroyed, since a program's global objects may hold arrays.
Spares& spares() {
  static Spares& instance = *new Spares;
  return instance;
}

}  // namespace

// Large arrays are mapped directly: the heap would keep their pages from the solver once they are freed, and
// would hand out pages that another thread has touched.
void* allocate_aligned(std::size_t bytes) {
  if (bytes < huge_page) return ::operator new(bytes, std::align_val_t{cache_line});
  const std::size_t length = mapped_length(bytes);
  if (char* whole = spares().take_whole(length)) return whole;
  char* memory = map_aligned(length);
  if (memory == nullptr) {
    release_spare_memory();
    memory = map_aligned(length);
  }
  if (memory == nullptr) throw std::bad_alloc();
  spares().back({memory, length});
  return memory;
}

void free_aligned(void* memory, std::size_t bytes) noexcept {
  if (bytes < huge_page) return ::operator delete(memory, std::align_val_t{cache_line});
  spares().keep({static_cast<char*>(memory), mapped_length(bytes)});
}

void release_spare_memory() { spares().release(); }

}  // namespace weft::inline base

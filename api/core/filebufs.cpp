#include "api/core/filebufs.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <fstream>
#include <sstream>

#include "api/support/error.h"
#include "api/support/files.h"

namespace stoker::api {

#ifdef __GLIBCXX__
namespace {

using Address = std::uintptr_t;

constexpr std::size_t kWindowBytes = 256 << 10;
// Streams live on stacks and among small objects. What lies beyond this is the app's arrays.
constexpr std::size_t kMostSearchedBytes = 512 << 20;

/// Where a std::filebuf keeps what is read here. Programs that are already built depend on that, so it is
/// fixed.
class Layout : std::filebuf {
 public:
  Layout() {
    const std::filebuf plain;
    std::memcpy(&vtable, static_cast<const void*>(&plain), sizeof vtable);
  }

  Address vtable = 0;
  const Address file = offset_of(&_M_file);
  const Address begin = offset_of(&_M_out_beg);
  const Address end = offset_of(&_M_out_cur);

 private:
  Address offset_of(const void* member) const {
    return reinterpret_cast<Address>(member) -
           reinterpret_cast<Address>(static_cast<const std::filebuf*>(this));
  }
};

struct Region {
  Address begin, end;
};

/// Private, writable memory: this thread's stack, and then from small to large.
std::vector<Region> writable_regions() {
  std::vector<Region> regions;
  std::istringstream maps{read_whole("/proc/self/maps").value_or("")};
  for (std::string line; std::getline(maps, line);) {
    Region region{};
    std::array<char, 5> rights{};
    std::sscanf(line.c_str(), "%" SCNxPTR "-%" SCNxPTR " %4s", &region.begin, &region.end, rights.data());
    if (std::string_view{rights.data()} == "rw-p" && line.find(" /dev/") == std::string::npos) {
      regions.push_back(region);
    }
  }
  const auto here = reinterpret_cast<Address>(__builtin_frame_address(0));
  std::ranges::sort(regions, {}, [&](const Region& region) {
    return region.begin <= here && here < region.end ? 0 : region.end - region.begin;
  });
  return regions;
}

class OwnMemory {
 public:
  OwnMemory() {
    if (window_ == MAP_FAILED) throw std::bad_alloc{};
  }
  OwnMemory(const OwnMemory&) = delete;
  OwnMemory& operator=(const OwnMemory&) = delete;
  ~OwnMemory() { munmap(window_, kWindowBytes); }

  /// Returns how many bytes could be read.
  std::size_t read(Address from, void* to, std::size_t size) const {
    return file_ ? std::max<ssize_t>(pread(fileno(file_.get()), to, size, static_cast<off_t>(from)), 0) : 0;
  }

  [[nodiscard]] Address word(Address at) const {
    Address value = 0;
    read(at, &value, sizeof value);
    return value;
  }

  /// Where `value` stands in the window that begins at `from`.
  [[nodiscard]] std::vector<Address> find(Address value, Address from, Address end) const {
    const auto* words = static_cast<const Address*>(window_);
    const std::size_t count = read(from, window_, std::min(kWindowBytes, end - from)) / sizeof value;
    std::vector<Address> places;
    for (std::size_t i = 0; i < count; ++i) {
      if (words[i] == value) places.push_back(from + i * sizeof value);
    }
    return places;
  }

 private:
  detail::File file_{std::fopen("/proc/self/mem", "re")};
  // Shared, and so never searched: a copy of a stream would pass for the stream.
  void* window_ = mmap(nullptr, kWindowBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
};

}  // namespace

std::map<std::FILE*, std::string> read_filebufs(const std::set<std::FILE*>& files) {
  std::map<std::FILE*, std::string> found;
  if (files.empty()) return found;
  const Layout layout;
  const OwnMemory memory;
  const auto examine = [&](Address object) {
    auto* const file = reinterpret_cast<std::FILE*>(memory.word(object + layout.file));
    const Address begin = memory.word(object + layout.begin);
    const Address size = memory.word(object + layout.end) - begin;
    if (!files.contains(file) || size > kMostSearchedBytes) return;
    std::string bytes(size, '\0');
    if (memory.read(begin, bytes.data(), size) == size) found.emplace(file, std::move(bytes));
  };
  std::size_t searched = 0;
  for (const Region& region : writable_regions()) {
    for (Address at = region.begin; at < region.end; at += kWindowBytes) {
      for (const Address object : memory.find(layout.vtable, at, region.end)) examine(object);
      searched += std::min(kWindowBytes, region.end - at);
      if (found.size() == files.size() || searched > kMostSearchedBytes) return found;
    }
  }
  return found;
}
#else
// With another C++ library, the app flushes its own file streams.
std::map<std::FILE*, std::string> read_filebufs(const std::set<std::FILE*>&) { return {}; }
#endif

}  // namespace stoker::api

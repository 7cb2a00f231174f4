#include "occupancy.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

namespace simgpu {
namespace {

constexpr off_t pid_limit = 1 << 22;

struct flock byte_range(short type, off_t begin, off_t end) {
  struct flock range {};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = begin;
  range.l_len = end - begin;
  return range;
}

void collect_holders(int descriptor, off_t begin, off_t end, std::vector<unsigned>& pids) {
  if (begin >= end) return;
  struct flock range = byte_range(F_WRLCK, begin, end);
  if (fcntl(descriptor, F_OFD_GETLK, &range) != 0 || range.l_type == F_UNLCK) return;
  collect_holders(descriptor, begin, range.l_start, pids);
  pids.push_back(static_cast<unsigned>(range.l_start));
  collect_holders(descriptor, range.l_start + 1, end, pids);
}

}  // namespace

Occupancy::Occupancy(const Card& card)
    : descriptor_(open((library_directory() + "/occupancy/" + card.id).c_str(), O_RDONLY | O_CLOEXEC)) {}

Occupancy::~Occupancy() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::vector<unsigned> Occupancy::holders(const Card& card) {
  std::vector<unsigned> pids;
  collect_holders(Occupancy(card).descriptor_, 1, pid_limit, pids);
  return pids;
}

std::unique_ptr<Occupancy> Occupancy::acquire(const Card& card) {
  if (card.compute_mode == ComputeMode::prohibited) return nullptr;
  const Occupancy gate(card);  // makes checking and claiming one step
  flock(gate.descriptor_, LOCK_EX);
  const unsigned self = static_cast<unsigned>(getpid());
  const bool shared = !card.processes.empty() ||
                      std::ranges::any_of(holders(card), [&](unsigned pid) { return pid != self; });
  if (shared && card.compute_mode == ComputeMode::exclusive_process) return nullptr;
  std::unique_ptr<Occupancy> claim(new Occupancy(card));
  struct flock range = byte_range(F_RDLCK, self, self + 1);
  fcntl(claim->descriptor_, F_OFD_SETLK, &range);
  return claim;
}

}  // namespace simgpu

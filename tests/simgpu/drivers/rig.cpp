#include "rig.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace simgpu {
namespace {

std::string locate_library() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&locate_library), &info);
  char* absolute = realpath(info.dli_fname, nullptr);
  std::string path = absolute ? absolute : info.dli_fname;
  std::free(absolute);
  return path;
}

// Resolved at load time, before the host program can change directory.
const std::string own_path = locate_library();

}  // namespace

std::string library_path() { return own_path; }

std::string library_directory() { return own_path.substr(0, own_path.rfind('/')); }

const Rig& rig() {
  static const Rig first = read_rig();
  return first;
}

const Card& Rig::card(const std::string& id) const {
  const auto found = std::ranges::find(cards, id, &Card::id);
  if (found == cards.end()) throw std::out_of_range("simgpu: no card " + id);
  return *found;
}

std::vector<const Card*> Rig::slices_of(const Card& parent) const {
  std::vector<const Card*> slices;
  for (const Card& candidate : cards)
    if (candidate.mig_parent == parent.id) slices.push_back(&candidate);
  return slices;
}

std::uint64_t Card::used_bytes() const {
  std::uint64_t used = 0;
  for (const Process& process : processes) used += process.memory_bytes;
  return std::min(used, memory_bytes);
}

std::string Card::uuid_text() const {
  std::string text = mig_parent.empty() ? "GPU" : "MIG";
  for (std::size_t i = 0; i < uuid.size(); ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += "0123456789abcdef"[uuid[i] >> 4];
    text += "0123456789abcdef"[uuid[i] & 15];
  }
  return text;
}

int Fault::strike(Stage stage) const {
  if (kind == Kind::none || stage != at) return 0;
  if (kind == Kind::error) return code;
  while (kind == Kind::hang) pause();
  std::raise(SIGSEGV);
  std::abort();
}

std::optional<PciAddress> parse_pci(const char* text) {
  unsigned a = 0, b = 0, c = 0, d = 0;
  if (std::sscanf(text, "%x:%x:%x.%x", &a, &b, &c, &d) >= 3) return PciAddress{a, b, c, d};
  if (std::sscanf(text, "%x:%x.%x", &a, &b, &c) == 3) return PciAddress{0, a, b, c};
  return std::nullopt;
}

std::string format_pci(const PciAddress& address, int domain_digits) {
  char text[48];
  std::snprintf(text, sizeof text, "%0*X:%02X:%02X.%X", domain_digits, address.domain, address.bus,
                address.device, address.function);
  return text;
}

}  // namespace simgpu

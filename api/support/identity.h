// How the CUDA and OpenCL parts recognise an assigned card among those that their driver lists.
#pragma once

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "stoker.hpp"

namespace stoker::api {

struct Identity {
  std::string uuid;
  std::string pci;
};

/// Sixteen bytes in the usual groups of hex digits.
[[nodiscard]] inline std::string format_uuid(const unsigned char* bytes) {
  std::string text;
  for (int i = 0; i < 16; ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += "0123456789abcdef"[bytes[i] >> 4];
    text += "0123456789abcdef"[bytes[i] & 15];
  }
  return text;
}

[[nodiscard]] inline std::string format_pci(unsigned domain, unsigned bus, unsigned device,
                                            unsigned function) {
  char text[40];
  std::snprintf(text, sizeof text, "%04x:%02x:%02x.%x", domain, bus, device, function);
  return text;
}

/// Without the "GPU-" or "MIG-" that NVIDIA puts in front, whose letters are no hex digits.
[[nodiscard]] inline std::string hex_digits(std::string_view text) {
  std::string digits;
  for (const unsigned char c : text) {
    if (std::isxdigit(c) != 0) digits += static_cast<char>(std::tolower(c));
  }
  return digits;
}

/// The position of `card` in `listed`, or -1. The address decides only where a UUID is lacking, because the
/// slices of one card share it.
[[nodiscard]] inline int find_card(const stoker_device& card, const std::vector<Identity>& listed) {
  const std::string uuid = hex_digits(card.uuid);
  const std::string pci = hex_digits(card.pci);
  const auto same_uuid = [&](const Identity& one) { return !uuid.empty() && hex_digits(one.uuid) == uuid; };
  const auto same_pci = [&](const Identity& one) { return !pci.empty() && hex_digits(one.pci) == pci; };
  auto found = std::ranges::find_if(listed, same_uuid);
  const bool slice = std::string_view{card.uuid}.starts_with("MIG-");
  if (found == listed.end() && !slice) found = std::ranges::find_if(listed, same_pci);
  return found == listed.end() ? -1 : static_cast<int>(found - listed.begin());
}

[[nodiscard]] inline std::string card_label(const stoker_device& card) {
  const std::string place = *card.pci != '\0' ? card.pci : card.uuid;
  return card.name + (place.empty() ? "" : " (" + place + ")");
}

/// A user who typed the number can mend it; a client's card may come back.
[[noreturn]] inline void throw_no_such_device(const std::string& api, int number, std::size_t count) {
  throw Exception{stoker_is_standalone() != 0 && count > 0 ? STOKER_ERROR_USAGE : STOKER_ERROR_DRIVER,
                  api + " has no device " + std::to_string(number) + ": it lists " + std::to_string(count) +
                      ", numbered from 0"};
}

inline void require_memory(const stoker_device& card, std::uint64_t available, std::uint64_t needed) {
  if (available >= needed) return;
  throw Exception{STOKER_ERROR_MEMORY, "this task needs " + std::to_string(((needed - 1) >> 20) + 1) +
                                           " MiB of video memory, but " + card_label(card) + " has " +
                                           std::to_string(available >> 20) + " MiB to give"};
}

/// A description in which nothing is known.
[[nodiscard]] inline stoker_device unknown_device() {
  return {sizeof(stoker_device), "", "", "", "", "", "", 0, 0, nullptr, 0, -1, -1, -1, -1};
}

/// "nvidia", "amd", "intel" or "other", for what a driver or BOINC calls a vendor.
[[nodiscard]] inline const char* vendor_name(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto has = [&](const char* word) { return text.find(word) != std::string::npos; };
  if (has("nvidia") || text == "cuda") return "nvidia";
  if (has("amd") || has("advanced micro devices") || text == "ati") return "amd";
  return has("intel") ? "intel" : "other";
}

}  // namespace stoker::api

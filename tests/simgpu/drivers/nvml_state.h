// State shared by the parts of the simulated libnvidia-ml. A device handle is a Card pointer.
#pragma once

#include "rig.h"

namespace simgpu::nvml {

enum Result : int {
  success = 0,
  uninitialized = 1,
  invalid_argument = 2,
  not_supported = 3,
  not_found = 6,
  insufficient_size = 7,
  timeout = 10,
  gpu_is_lost = 15,
  argument_version_mismatch = 25,
};

using Device = const Card*;

bool is_lost(const Card& card);
int check_device(Device device);
int copy_text(char* buffer, unsigned size, const std::string& text);

// Runs `answer(card)` once the handle and the output pointer are known to be good.
template <class Answer>
int with_card(Device device, const void* output, Answer answer) {
  if (const int error = check_device(device)) return error;
  return output ? static_cast<int>(answer(*device)) : invalid_argument;
}

template <class T, class Read>
int report(Device device, T* output, Read read) {
  return with_card(device, output, [&](const Card& card) {
    *output = static_cast<T>(read(card));
    return success;
  });
}

// For queries that only a whole card answers, not a MIG slice.
template <class T, class Read>
int report_whole(Device device, T* output, Read read) {
  return with_card(device, output, [&](const Card& card) {
    return card.mig_parent.empty() ? report(device, output, read) : invalid_argument;
  });
}

}  // namespace simgpu::nvml

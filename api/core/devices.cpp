#include "api/core/devices.h"

#include "api/core/topology.h"
#include "api/support/error.h"
#include "api/support/identity.h"

namespace stoker::api {

std::vector<int> take_device_flags(int* argc, char** argv, bool has_own_flag) {
  std::vector<int> numbers;
  if (argc == nullptr || argv == nullptr || *argc < 1) return numbers;
  int kept = 1;
  for (int i = 1; i < *argc; ++i) {
    const int first = i;
    std::string_view word = argv[i];
    if (word == "--device") {
      word = i + 1 < *argc ? argv[++i] : "";
    } else if (word.starts_with("--device=")) {
      word.remove_prefix(word.find('=') + 1);
    } else {
      argv[kept++] = argv[i];
      continue;
    }
    if (const int number = to_number<int>(word).value_or(-1); number >= 0) {
      numbers.push_back(number);
    } else if (has_own_flag) {
      argv[kept++] = argv[i = first];
    } else {
      throw Exception{STOKER_ERROR_USAGE, "--device takes the number of one card, not '" + std::string{word} +
                                              "'; for two cards write --device 0 --device 1"};
    }
  }
  if (kept < *argc) argv[kept] = nullptr;
  *argc = kept;
  return numbers;
}

Devices::Devices(const InitData& task, std::vector<int> flags, bool standalone) {
  for (const Fields& block : task.devices) descriptions_.push_back(from_stoker(block));
  if (descriptions_.empty()) {
    const int named = task.fields.number("gpu_device_num", -1);
    if (flags.empty() && (standalone || named >= 0)) flags.push_back(named);
    for (const int number : flags) descriptions_.push_back(from_boinc(task.fields, number));
  }
  for (const stoker_device& device : descriptions_) current_.push_back(&device);
}

stoker_device Devices::from_stoker(const Fields& block) {
  const auto text = [&](const char* name) { return keep(block.text(name).value_or("")); };
  stoker_device device{.size = sizeof device,
                       .id = text("id"),
                       .name = text("name"),
                       .vendor = text("vendor"),
                       .uuid = text("uuid"),
                       .pci = text("pci"),
                       .rdma_adapter = text("rdma_adapter"),
                       .memory_bytes = block.number<std::uint64_t>("memory_bytes", 0),
                       .peak_fp32_flops = block.number("peak_fp32_flops", 0.0),
                       .numa_node = block.number("numa_node", -1),
                       .cuda_ordinal = block.number("cuda_ordinal", -1),
                       .opencl_index = block.number("opencl_index", -1)};
  device.number = device.opencl_index >= 0 ? device.opencl_index : device.cuda_ordinal;
  set_cpus(device, parse_cpu_list(block.text("cpus").value_or("")));
  return device;
}

stoker_device Devices::from_boinc(const Fields& task, int number) {
  stoker_device device = unknown_device();
  device.number = number;
  if (const std::string type = task.text("gpu_type").value_or(""); !type.empty()) {
    device.vendor = vendor_name(type);
  }
  if (std::string_view{device.vendor} == "nvidia") device.cuda_ordinal = number;
  return device;
}

void Devices::set_cpus(stoker_device& device, std::vector<int> cpus) {
  const std::vector<int>& kept = cpu_lists_.emplace_back(std::move(cpus));
  device.cpus = kept.data();
  device.cpu_count = kept.size();
}

const stoker_device* Devices::at(std::size_t index) const {
  const std::lock_guard lock{mutex_};
  return index < count() ? current_[index] : nullptr;
}

void Devices::describe(std::size_t index, const stoker_device& found) {
  require(index < count(), "the task has no card with this index");
  const std::lock_guard lock{mutex_};
  stoker_device device = *current_[index];
  using Device = stoker_device;
  for (const auto text :
       {&Device::name, &Device::vendor, &Device::uuid, &Device::pci, &Device::rdma_adapter}) {
    if (*(device.*text) == '\0' && found.*text != nullptr) device.*text = keep(found.*text);
  }
  if (device.memory_bytes == 0) device.memory_bytes = found.memory_bytes;
  if (device.peak_fp32_flops == 0) device.peak_fp32_flops = found.peak_fp32_flops;
  // The app's own numbering wins: it is the one that the app's calls go by.
  if (found.cuda_ordinal >= 0) device.cuda_ordinal = found.cuda_ordinal;
  if (found.opencl_index >= 0) device.opencl_index = found.opencl_index;

  Surroundings near = surroundings(device.pci);
  if (device.numa_node < 0) device.numa_node = near.numa_node;
  if (device.cpu_count == 0) set_cpus(device, std::move(near.cpus));
  if (*device.rdma_adapter == '\0') device.rdma_adapter = keep(std::move(near.rdma_adapter));
  current_[index] = &descriptions_.emplace_back(device);
}

}  // namespace stoker::api

#include "api/core/checkpoint.h"

#include <cstring>

namespace stoker::api {
namespace {

// Followed by the size of the sealed record, that record, and the sealed state.
constexpr std::string_view kWithOutputs = "stoker2\n";
constexpr std::size_t kHeadSize = kWithOutputs.size() + sizeof(std::uint64_t);

}  // namespace

Path checkpoint_file(const Path& folder) { return folder / "stoker_checkpoint"; }

void write_checkpoint(const Path& folder, std::string_view state, std::string_view outputs) {
  std::string front;
  if (!outputs.empty()) {
    const std::string sealed = seal(outputs).append(outputs);
    const std::uint64_t size = sealed.size();
    front.append(kWithOutputs).append(reinterpret_cast<const char*>(&size), sizeof size).append(sealed);
  }
  replace_whole(checkpoint_file(folder), folder / "stoker_checkpoint.new", {front, seal(state), state},
                Durable::kYes);
}

std::optional<Checkpoint> read_checkpoint(const Path& folder) {
  auto file = read_whole(checkpoint_file(folder));
  if (!file) return std::nullopt;
  std::optional<std::string> outputs = "";
  if (file->size() >= kHeadSize && file->starts_with(kWithOutputs)) {
    std::uint64_t size = 0;
    std::memcpy(&size, file->data() + kWithOutputs.size(), sizeof size);
    outputs = unseal(file->substr(kHeadSize, size));
    file->erase(0, kHeadSize + size);
  }
  auto state = unseal(std::move(*file));
  if (!state || !outputs) return std::nullopt;
  return Checkpoint{std::move(*state), std::move(*outputs)};
}

}  // namespace stoker::api

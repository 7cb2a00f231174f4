#include "client/batch/host_fit.h"

#include <algorithm>

#include "base/text.h"
#include "client/batch/arguments.h"
#include "sched/rules.h"

namespace stoker::client {
namespace {

using coproc::Device;

bool host_chooses_class(const BatchRequest& request) {
  return request.sweep && request.class_name.empty() && request.classes_file.empty();
}

/// A number is CUDA's wherever there is CUDA, since a card of another maker may have the same.
bool is_called(const Device& card, const std::string& word, bool has_cuda) {
  if (word == to_string(card.id)) return true;
  if (const auto number = parse_integer(word); number && word.size() <= 2) {
    return card.cuda.has_value() == has_cuda &&
           matches(sched::CardPattern{.number = static_cast<int>(*number)}, card);
  }
  if (word.starts_with("GPU-") || word.starts_with("MIG-")) return card.uuid.starts_with(word);
  if (const auto address = coproc::parse_pci_address(word)) return card.pci == address;
  return !word.empty() && matches(sched::CardPattern{.model = word}, card);
}

Result<std::vector<Device>> chosen_cards(const std::vector<std::string>& words,
                                         std::span<const Device> devices) {
  const bool has_cuda =
      std::ranges::any_of(devices, [](const Device& card) { return card.cuda.has_value(); });
  for (const std::string& word : words) {
    if (std::ranges::any_of(devices, [&](const Device& card) { return is_called(card, word, has_cuda); }))
      continue;
    return fail(
        "--cards: this host has no card \"{}\"; `stoker devices` gives each one's CUDA number, id, PCI "
        "address and model",
        word);
  }
  std::vector<Device> chosen;
  for (const Device& card : devices) {
    const auto calls = [&](const std::string& word) { return is_called(card, word, has_cuda); };
    if (words.empty() || std::ranges::any_of(words, calls)) chosen.push_back(card);
  }
  return chosen;
}

std::string class_for(std::span<const Device> cards) {
  const auto any = [&](auto test) { return std::ranges::any_of(cards, test); };
  if (any([](const Device& card) { return card.cuda && card.usable(); })) return "cuda";
  const auto is_opencl_gpu = [](const Device& card) {
    return card.kind != coproc::DeviceKind::kCpu && card.usable() && !card.opencl.empty();
  };
  return any(is_opencl_gpu) ? "opencl" : "cpu";
}

/// Only NVIDIA's driver lets Stoker hide cards, and a program that sees several takes the first.
bool would_crowd_one_card(const Batch& batch, std::span<const Device> devices) {
  const auto is_unhidden = [](const Device& card) {
    return card.kind != coproc::DeviceKind::kCpu && !card.cuda && !card.opencl.empty();
  };
  return batch.request.sweep && batch.app.versions.front().plan_class.api == sched::Api::kOpenCl &&
         !names_cards(batch.request) && std::ranges::count_if(devices, is_unhidden) > 1;
}

Result<> keep_runnable(LocalApp& app, const sched::Host& host, std::span<const Device> devices) {
  std::string refusals;
  std::erase_if(app.versions, [&](const LocalVersion& version) {
    const std::vector<std::string> reasons = sched::why_never(version.plan_class, host, devices);
    if (reasons.empty()) return false;
    refusals += fmt::format("\n  class {}:\n    {}", version.plan_class.name, join(reasons, "\n    "));
    return true;
  });
  if (app.versions.empty()) return fail("no device of this host can run {}{}", app.name, refusals);
  return {};
}

}  // namespace

bool may_use_cards(const Batch& batch) {
  return std::ranges::any_of(batch.app.versions, [](const LocalVersion& version) {
    return version.plan_class.api != sched::Api::kNone;
  });
}

Result<> fit_to_host(Batch& batch, const sched::Host& host, std::span<const Device> devices) {
  BatchRequest& request = batch.request;
  TaskTerms& terms = request.terms;
  if (terms.cpus && *terms.cpus > host.cpus)
    return fail("--cpus cannot be {}, since tasks have {} here", *terms.cpus, count_of(host.cpus, "CPU"));
  if (terms.memory && host.memory > Bytes{} && *terms.memory > host.memory)
    return fail("--memory cannot be {}, since tasks have {} here", to_string(*terms.memory),
                to_string(host.memory));
  const auto cards = chosen_cards(terms.cards, devices);
  STOKER_TRY(cards);
  const bool chooses_class = host_chooses_class(request);
  if (chooses_class) request.class_name = class_for(*cards);
  for (const Device& card : *cards) {
    if (chooses_class && request.class_name == "cpu" && !card.usable())
      batch.notes.push_back(fmt::format("the tasks get no card; {}: {}", label(card), card.unusable_because));
  }
  if (!terms.cards.empty()) {
    terms.cards.clear();
    for (const Device& card : *cards) terms.cards.push_back(to_string(card.id));
  }
  if (chooses_class || !terms.cards.empty()) {
    auto app = read_local_app(request);
    if (!app && chooses_class && request.class_name == "cpu")
      return fail("this host has no card, which the command needs; `stoker doctor` may say why");
    STOKER_TRY(app);
    batch.app = std::move(*app);
  }
  if (would_crowd_one_card(batch, devices)) {
    batch.notes.emplace_back(
        "only NVIDIA's cards can be hidden from a task, so these may all take the first; tell them their "
        "own with {device}, in an argument or in --env");
  }
  return keep_runnable(batch.app, host, *cards);
}

}  // namespace stoker::client

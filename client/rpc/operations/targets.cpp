#include "client/rpc/operations/targets.h"

#include <algorithm>

namespace stoker::client::operations {
namespace {

void find_cards(std::string_view name, std::span<const coproc::Device> cards, std::vector<Target>& found) {
  const auto pci = coproc::parse_pci_address(name);
  // A number such as "4" is most likely meant as a position, and must not match a model by chance.
  const bool may_be_model = name.size() > 2;
  for (const coproc::Device& card : cards) {
    if (coproc::parse_device_id(name) == card.id || (pci && pci == card.pci) || name == card.uuid ||
        name == label(card) ||
        (may_be_model && matches(sched::CardPattern{.model = std::string{name}}, card))) {
      found.emplace_back(card);
    }
  }
}

void find_tasks(std::string_view name, const Work& work, std::vector<Target>& found) {
  for (const ProjectRef& project : work.projects()) {
    if (const auto task = project.source->find_task(std::string{name}))
      found.emplace_back(refer_to(project, *task));
    for (const TaskInfo& task : project.source->tasks_called(std::string{name}))
      found.emplace_back(refer_to(project, task));
  }
}

std::vector<Target> find_named(std::string_view name, std::string_view kind, const Work& work,
                               std::span<const coproc::Device> cards) {
  std::vector<Target> found;
  if (name.empty()) return found;
  if (kind.empty() || kind == "card") find_cards(name, cards, found);
  if (kind.empty() || kind == "project") {
    if (const auto project = work.find(name)) found.emplace_back(*project);
  }
  if (kind.empty() || kind == "task") find_tasks(name, work, found);
  // Two projects may each have a task of one name. Both a URL and a task's name may hold "::" too.
  for (auto colon = name.find("::"); kind == "task" && found.empty() && colon != std::string_view::npos;
       colon = name.find("::", colon + 1)) {
    const auto task = work.find(name.substr(0, colon)).and_then([&](const ProjectRef& project) {
      return work.find(project, std::string{name.substr(colon + 2)});
    });
    if (task) found.emplace_back(*task);
  }
  return found;
}

Failure nothing_called(std::string_view typed, const Work& work) {
  const std::vector<ProjectRef> projects = work.projects();
  std::vector<std::string_view> names{"host", "gpus", "network"};
  for (const ProjectRef& project : projects) names.emplace_back(project.name);
  const auto meant = closest_name(typed, names);
  return fail(
      "no card, project or task is called \"{}\"; {}", typed,
      meant ? fmt::format("did you mean \"{}\"?", *meant) : "`stoker status` and `stoker tasks` list them");
}

Failure ambiguous(std::string_view typed, const std::vector<Target>& found, const Work& work) {
  std::vector<std::string> choices;
  for (const Target& target : found) {
    const auto* task = std::get_if<TaskRef>(&target);
    std::vector<Target> namesakes;
    if (task != nullptr) find_tasks(task->name, work, namesakes);
    const std::string within = task != nullptr && namesakes.size() > 1 ? task->project.url + "::" : "";
    choices.push_back(fmt::format("{}:{}{}", kind_of(target), within, word_for(target)));
  }
  return fail("\"{}\" could mean several things; write {}", typed, join(choices, " or "));
}

}  // namespace

std::string_view kind_of(const Target& target) {
  if (const auto* activity = std::get_if<Activity>(&target)) {
    return *activity == Activity::kTasks ? "host" : (*activity == Activity::kGpus ? "gpus" : "network");
  }
  if (std::holds_alternative<coproc::Device>(target)) return "card";
  return std::holds_alternative<ProjectRef>(target) ? "project" : "task";
}

std::string word_for(const Target& target) {
  if (const auto* card = std::get_if<coproc::Device>(&target)) return to_string(card->id);
  if (const auto* project = std::get_if<ProjectRef>(&target)) return project->name;
  if (const auto* task = std::get_if<TaskRef>(&target)) return task->name;
  return std::string{kind_of(target)};
}

std::string in_words(const Target& target) {
  if (const auto* card = std::get_if<coproc::Device>(&target)) return label(*card);
  if (const auto* activity = std::get_if<Activity>(&target)) {
    return *activity == Activity::kGpus ? "the GPUs" : fmt::format("the {}", kind_of(target));
  }
  return fmt::format("{} {}", kind_of(target), word_for(target));
}

Result<std::vector<Target>> find_targets(std::string_view typed, const Work& work,
                                         std::span<const coproc::Device> cards) {
  typed = trim(typed);
  for (const Activity activity : {Activity::kTasks, Activity::kGpus, Activity::kNetwork}) {
    if (lower_case(typed) == kind_of(activity)) return std::vector<Target>{activity};
  }
  const std::string_view prefix = typed.substr(0, typed.find(':'));
  const bool narrowed = prefix != typed && (prefix == "card" || prefix == "project" || prefix == "task");
  const std::vector<Target> found = narrowed
                                        ? find_named(typed.substr(prefix.size() + 1), prefix, work, cards)
                                        : find_named(typed, "", work, cards);
  if (found.empty()) return nothing_called(typed, work);
  const auto is_card = [](const Target& target) { return std::holds_alternative<coproc::Device>(target); };
  if (found.size() > 1 && !std::ranges::all_of(found, is_card)) return ambiguous(typed, found, work);
  return found;
}

std::vector<TaskRef> tasks_of(const Target& target, const Work& work) {
  if (const auto* task = std::get_if<TaskRef>(&target)) return {*task};
  const auto* activity = std::get_if<Activity>(&target);
  const auto* card = std::get_if<coproc::Device>(&target);
  const auto* only = std::get_if<ProjectRef>(&target);
  const auto belongs = [&](const TaskStatus& status) {
    if (card != nullptr) return std::ranges::count(status.cards, card->id) != 0;
    if (activity == nullptr || *activity == Activity::kTasks) return true;
    return *activity == Activity::kGpus && !status.cards.empty();
  };
  std::vector<TaskRef> tasks;
  for (const ProjectRef& project : only != nullptr ? std::vector{*only} : work.projects()) {
    work.each_task(project, [&](const TaskInfo& task, const TaskStatus& status) {
      if (task.ending == nullptr && belongs(status)) tasks.push_back(refer_to(project, task));
    });
  }
  return tasks;
}

}  // namespace stoker::client::operations

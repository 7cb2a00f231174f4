// What a study calls the cards that it is for: their name, and what sets them apart from others of that name.
#pragma once

#include <initializer_list>
#include <string_view>

namespace stoker::sched {

constexpr std::string_view kModelWithDisplay = " with a display";
constexpr std::string_view kModelWithoutMps = " without MPS";

[[nodiscard]] constexpr std::string_view card_name_in(std::string_view model) {
  for (const std::string_view ending : {kModelWithDisplay, kModelWithoutMps}) {
    if (model.ends_with(ending)) model.remove_suffix(ending.size());
  }
  return model;
}

}  // namespace stoker::sched

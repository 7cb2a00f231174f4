// The examples' input: a few whole numbers in the file `in`.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <sstream>
#include <stoker.hpp>

namespace examples {

/// `form` says what the numbers are, and `example` is the input of a run that has no client and no file.
template <std::size_t Count>
[[nodiscard]] std::array<std::uint64_t, Count> read_numbers(const std::string& form, const char* example) {
  const auto mistake = [&](const std::string& problem) {
    return std::runtime_error{"in: " + problem + "; write " + form + " in digits, such as: " + example};
  };
  std::string text = stoker::read_input("in", example);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (!std::ranges::all_of(text, [](unsigned char c) { return std::isprint(c) || std::isspace(c); })) {
    throw mistake("this is not plain ASCII text (UTF-16, or a no-break space?)");
  }
  std::istringstream words{text};
  std::array<std::uint64_t, Count> numbers{};
  std::string word;
  for (std::uint64_t& number : numbers) {
    if (!(words >> word)) throw mistake("there are too few numbers");
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error == std::errc::result_out_of_range) throw mistake("'" + word.substr(0, 40) + "' is too large");
    if (end != word.data() + word.size()) throw mistake("'" + word.substr(0, 40) + "' is not a whole number");
  }
  if (words >> word) throw mistake("'" + word.substr(0, 40) + "' is one word too many");
  return numbers;
}

}  // namespace examples

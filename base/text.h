// Small operations on text. None depends on the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
[[nodiscard]] std::string join(std::span<const std::string> parts, std::string_view separator);

/// Keeps empty pieces: "a,,b" gives three.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);

/// The trimmed text between the first `open` and the next `close`, for input that is not quite XML.
[[nodiscard]] std::optional<std::string_view> between(std::string_view text, std::string_view open,
                                                      std::string_view close);

/// The whole text, apart from padding, must be one decimal number, and finite.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text);
[[nodiscard]] std::optional<double> parse_real(std::string_view text);

/// "1 task", "2 tasks".
[[nodiscard]] std::string count_of(std::size_t count, std::string_view noun);

/// The name that `typed` is most likely a slip for, if any is close.
[[nodiscard]] std::optional<std::string_view> closest_name(std::string_view typed,
                                                           std::span<const std::string_view> names);

/// Lines of left-aligned columns, two spaces apart.
[[nodiscard]] std::string format_table(std::span<const std::vector<std::string>> rows);

}  // namespace stoker

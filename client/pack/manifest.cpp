#include "client/pack/manifest.h"

#include <fcntl.h>

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"

namespace stoker::client::pack {

void write_manifest(xml::Writer& out, const Manifest& manifest) {
  out.open("stoker_pack").flag("wrapped", manifest.wrapped).flag("uses_cards", manifest.uses_cards);
  for (const std::string& program : manifest.programs) out.add("program", program);
  for (const auto& [name, md5] : manifest.companions)
    out.open("with").add("file", name).add("md5", md5).close();
  out.add("installed", manifest.installed).add("version", manifest.version);
  out.add("classes", manifest.classes).add("needs", manifest.needs).close();
}

std::optional<Manifest> read_manifest(const xml::Element& input_template) {
  const xml::Element* own = input_template.find("stoker_pack");
  if (own == nullptr) return std::nullopt;
  Manifest manifest{.wrapped = own->flag_of("wrapped"),
                    .installed = own->text_of("installed"),
                    .version = static_cast<int>(own->integer_of("version").value_or(0)),
                    .classes = own->text_of("classes"),
                    .needs = own->text_of("needs"),
                    .uses_cards = own->flag_of("uses_cards")};
  for (const xml::Element* program : own->find_all("program")) manifest.programs.push_back(program->text);
  for (const xml::Element* with : own->find_all("with"))
    manifest.companions[with->text_of("file")] = with->text_of("md5");
  return manifest;
}

std::string server_name(std::string_view name) {
  std::string safe{name};
  const auto is_odd = [](unsigned char c) {
    return c >= 0x80 || (std::isalnum(c) == 0 && c != '.' && c != '-');
  };
  std::ranges::replace_if(safe, is_odd, '_');
  if (safe.starts_with('.') || safe.starts_with('-')) safe.front() = '_';
  return safe;
}

bool is_slot_name(std::string_view name) {
  constexpr std::size_t kLongest = 180;
  const auto is_plain = [](std::string_view part) {
    const std::string spelt = replace_all(part, "+", "_");  // As in libstdc++.
    return !part.empty() && server_name(spelt) == spelt;
  };
  // BOINC's client takes ".." anywhere in a name for an attack.
  return name.size() <= kLongest && name.find("..") == std::string_view::npos &&
         std::ranges::all_of(split(name, '/'), is_plain);
}

Result<std::string> md5_of_path(const Path& file) {
  return open_file(file, O_RDONLY).and_then([](const UniqueFd& open) { return md5_hex_of_file(open.get()); });
}

}  // namespace stoker::client::pack

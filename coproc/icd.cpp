#include "coproc/icd.h"

#include <algorithm>

#include "base/text.h"

namespace stoker::coproc {
namespace {

std::string variable_or(const Variables& environment, const std::string& name, const std::string& otherwise) {
  const auto found = environment.find(name);
  return found == environment.end() || found->second.empty() ? otherwise : found->second;
}

void add_icd(std::vector<Icd>& icds, std::string_view library, const std::string& file) {
  if (library.empty()) return;
  auto known = std::ranges::find(icds, library, &Icd::library);
  if (known == icds.end()) known = icds.insert(known, {.library = std::string{library}});
  known->files.push_back(file);
}

void add_icd_file(std::vector<Icd>& icds, const Path& file) {
  const std::string text = replace_all(read_file(file).value_or(""), "\xEF\xBB\xBF", "");
  add_icd(icds, trim(split(trim(text), '\n').front()), file.string());
}

}  // namespace

std::vector<Icd> registered_icds(const Variables& environment) {
  std::vector<Icd> icds;
  const std::string extra = variable_or(environment, kIcdFilenames, "");
  for (const std::string_view library : split(extra, ':')) add_icd(icds, library, kIcdFilenames);

  const Path folder = variable_or(environment, "OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
  const Path chosen = variable_or(environment, "OCL_ICD_VENDORS", folder.string());
  std::error_code error;
  if (std::filesystem::is_directory(chosen, error)) {
    for (std::filesystem::directory_iterator entry{chosen, error}, end; entry != end;
         entry.increment(error)) {
      if (entry->path().extension() == ".icd") add_icd_file(icds, entry->path());
    }
  } else if (chosen.extension() == ".icd") {
    add_icd_file(icds, !chosen.has_parent_path() && path_exists(folder / chosen) ? folder / chosen : chosen);
  } else if (chosen.filename().string().find(".so") != std::string::npos) {
    add_icd(icds, chosen.string(), "OCL_ICD_VENDORS");
  }
  return icds;
}

}  // namespace stoker::coproc

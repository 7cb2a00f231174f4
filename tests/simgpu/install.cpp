#include "tests/simgpu/install.h"

#include <stdexcept>

#include "base/text.h"

namespace stoker::test {

std::string rig_text(std::string_view name) {
  const auto text = read_file(fmt::format("{}/tests/simgpu/rigs/{}.json", STOKER_SOURCE_DIR, name));
  if (!text) throw std::invalid_argument{text.error().message};
  return *text;
}

Environment install_rig(std::string_view rig, const Path& folder) {
  const Scratch scratch;
  const Path file = scratch.write("rig.json", trim(rig).starts_with('{') ? std::string{rig} : rig_text(rig));
  const Finished done = run({SIMGPU_PYTHON, "-BS", "-m", "simgpu", "install", SIMGPU_DRIVERS, file,
                             std::filesystem::absolute(folder)},
                            {}, STOKER_SOURCE_DIR "/tests");
  if (done.status != 0) throw std::invalid_argument{done.err};
  Environment environment;
  for (const std::string_view line : split(trim(done.out), '\n')) {
    const auto equals = line.find('=');
    environment.emplace(line.substr(0, equals), line.substr(equals + 1));
  }
  return environment;
}

}  // namespace stoker::test

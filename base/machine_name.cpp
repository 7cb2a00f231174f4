#include "base/machine_name.h"

#include <unistd.h>

#include <array>
#include <climits>

namespace stoker {

std::string machine_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace stoker

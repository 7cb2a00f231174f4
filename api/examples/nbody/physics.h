// Gravity between equal masses that sum to 1, with G = 1, stepped by drift-kick-drift leapfrog. The kernels
// and the CPU reference share these constants and no code.
#pragma once

#include <cstddef>
#include <vector>

namespace nbody {

constexpr double kStep = 1e-3;
constexpr double kSofteningSquared = 0.01;

struct Body {
  double position[3];
  double velocity[3];
};

using Bodies = std::vector<Body>;

/// A warm cube, the same on every host.
[[nodiscard]] Bodies first_bodies(std::size_t count);
[[nodiscard]] double energy(const Bodies& bodies);
void step_on_cpu(Bodies& bodies);
[[nodiscard]] double largest_difference(const Bodies& some, const Bodies& others);

}  // namespace nbody

#include "physics.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace nbody {
namespace {

double softened_distance(const Body& a, const Body& b) {
  double squared = kSofteningSquared;
  for (int k = 0; k < 3; ++k) squared += (a.position[k] - b.position[k]) * (a.position[k] - b.position[k]);
  return std::sqrt(squared);
}

void drift_half_step(Bodies& bodies) {
  for (Body& body : bodies) {
    for (int k = 0; k < 3; ++k) body.position[k] += body.velocity[k] * kStep / 2;
  }
}

}  // namespace

Bodies first_bodies(std::size_t count) {
  std::mt19937_64 random{count};
  const auto between_ones = [&] { return static_cast<double>(random() >> 11) * 0x1p-52 - 1; };
  Bodies bodies(count);
  for (Body& body : bodies) {
    for (double& x : body.position) x = between_ones();
    for (double& v : body.velocity) v = 0.3 * between_ones();
  }
  return bodies;
}

double energy(const Bodies& bodies) {
  const double mass = 1.0 / static_cast<double>(bodies.size());
  double total = 0;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    for (const double v : bodies[i].velocity) total += mass * v * v / 2;
    for (std::size_t j = 0; j < i; ++j) total -= mass * mass / softened_distance(bodies[i], bodies[j]);
  }
  return total;
}

void step_on_cpu(Bodies& bodies) {
  const double mass = 1.0 / static_cast<double>(bodies.size());
  drift_half_step(bodies);
  for (Body& body : bodies) {
    for (const Body& other : bodies) {
      const double distance = softened_distance(body, other);
      const double kick = kStep * mass / (distance * distance * distance);
      for (int k = 0; k < 3; ++k) body.velocity[k] += kick * (other.position[k] - body.position[k]);
    }
  }
  drift_half_step(bodies);
}

double largest_difference(const Bodies& some, const Bodies& others) {
  double largest = 0;
  for (std::size_t i = 0; i < some.size(); ++i) {
    for (int k = 0; k < 3; ++k)
      largest = std::max(largest, std::abs(some[i].position[k] - others[i].position[k]));
  }
  return largest;
}

}  // namespace nbody

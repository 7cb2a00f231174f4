// Steps a cloud of bodies on all of the task's cards, and fails unless energy is conserved. The file `in`
// holds "BODIES STEPS". With --verify the CPU repeats the run; with --own-contexts no primary context is
// used.
#include <cmath>
#include <sstream>

#include "../common/numbers.h"
#include "card.h"

namespace nbody {
namespace {

constexpr std::uint64_t kMostBodies = 1 << 20;
constexpr double kEnergyTolerance = 1e-4;  // Of a system whose potential energy is near -0.5.
constexpr double kPositionTolerance = 1e-6;

struct Flags {
  bool verify = false;
  bool own_contexts = false;
};

struct State {
  std::uint64_t steps, step;
  double first_energy;
};

Flags read_flags(const stoker::Arguments& arguments) {
  Flags flags;
  for (const std::string& word : arguments) {
    if (word != "--verify" && word != "--own-contexts") {
      throw std::runtime_error{"'" + word + "' is not one of --device N, --verify and --own-contexts"};
    }
    (word == "--verify" ? flags.verify : flags.own_contexts) = true;
  }
  return flags;
}

State resume_or_begin(Bodies& bodies) {
  const auto [count, steps] = examples::read_numbers<2>("BODIES and STEPS", "4096 1000");
  if (count < 2 || count > kMostBodies) {
    throw std::runtime_error{"in: BODIES must be from 2 to " + std::to_string(kMostBodies)};
  }
  const auto saved = stoker::load_checkpoint<State>(&bodies);
  if (saved && saved->steps == steps && bodies.size() == count) {
    std::fprintf(stderr, "Resuming at step %s\n", std::to_string(saved->step).c_str());
    return *saved;
  }
  bodies = first_bodies(count);
  return {steps, 0, energy(bodies)};
}

Bodies simulate(State state, const Bodies& bodies, bool own_contexts) {
  stoker::Pool pool;
  Cards cards(pool.size());
  pool.each([&](std::size_t i) { cards[i] = std::make_unique<Card>(i, own_contexts, bodies, state.step); });
  std::vector<CUcontext> contexts(cards.size());
  std::ranges::transform(cards, contexts.begin(), &Card::context);
  const stoker::cuda::Peers peers{contexts};

  const stoker::Lease lease;
  while (state.step < state.steps) {
    pool.run(0, bodies.size(), 4 * kBlock, [&](std::size_t i, std::uint64_t begin, std::uint64_t end) {
      cards[i]->step_tile(state.step, begin, end, cards);
    });
    ++state.step;
    if (stoker::safe_point(static_cast<double>(state.step) / static_cast<double>(state.steps))) {
      stoker::save_checkpoint(state, cards.front()->download(state.step));
    }
  }
  for (std::size_t i = 0; i < cards.size(); ++i) {
    std::fprintf(stderr, "Card %zu, %s, stepped %s bodies\n", i, stoker_device_at(i)->name,
                 std::to_string(cards[i]->bodies_stepped()).c_str());
  }
  return cards.front()->download(state.step);
}

void run_task(const stoker::Arguments& arguments) {
  const Flags flags = read_flags(arguments);
  Bodies bodies;
  const State state = resume_or_begin(bodies);
  bodies = simulate(state, bodies, flags.own_contexts);

  std::ostringstream report;
  const double drift = energy(bodies) - state.first_energy;
  report << "energy " << state.first_energy << "\ndrift " << drift << "\n";
  double difference = 0;
  if (flags.verify) {
    Bodies reference = first_bodies(bodies.size());
    for (std::uint64_t step = 0; step < state.steps; ++step) step_on_cpu(reference);
    difference = largest_difference(bodies, reference);
    report << "difference " << difference << "\n";
  }
  stoker::write_output("out", report.str());
  if (std::isnan(drift) || std::abs(drift) > kEnergyTolerance) {
    throw std::runtime_error{"energy was not conserved:\n" + report.str()};
  }
  if (difference > kPositionTolerance) throw std::runtime_error{"the CPU disagrees:\n" + report.str()};
}

}  // namespace
}  // namespace nbody

int main(int argc, char** argv) { stoker::run(argc, argv, nbody::run_task); }

#include "coproc/card_event.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "coproc/probe/nvml_abi.h"

namespace stoker::coproc {
namespace {

using Blame = Verdict::Blame;

struct Meaning {
  std::uint64_t number;
  Blame blame;
  const char* what;
  // No card can be reset while a program has NVML open.
  const char* mend = "stop Stoker and reset it with `nvidia-smi -r`, or reboot";
};

constexpr const char* kMendLostCard = "check its power and cooling, and reboot";

constexpr std::array kXids{
    Meaning{13, Blame::kProgram, "an exception in a kernel"},
    Meaning{31, Blame::kProgram, "a bad address in a kernel"},
    Meaning{43, Blame::kProgram, "a program was stopped after a fault"},
    Meaning{45, Blame::kProgram, "a program's work was cleared away"},
    Meaning{68, Blame::kProgram, "an exception in the video decoder"},
    Meaning{109, Blame::kProgram, "a program did not give way in time"},
    Meaning{63, Blame::kNobody, "a row of its memory is to be replaced"},
    Meaning{154, Blame::kNobody, "the driver has changed what it asks for its recovery"},
    Meaning{94, Blame::kMishap, "a memory error that was contained"},
    Meaning{48, Blame::kCard, "a double-bit ECC error"},
    Meaning{64, Blame::kCard, "a row of its memory could not be replaced"},
    Meaning{79, Blame::kCard, "it has fallen off the bus", kMendLostCard},
    Meaning{95, Blame::kCard, "a memory error that was not contained"},
    Meaning{119, Blame::kCard, "its firmware does not answer"},
    Meaning{120, Blame::kCard, "its firmware has failed"},
    Meaning{140, Blame::kCard, "an ECC error from which it did not recover"},
};

constexpr std::array kEventTypes{
    Meaning{nvml::kSingleBitStorm, Blame::kNobody, "many ECC errors, all corrected"},
    Meaning{nvml::kNonFatalPoison, Blame::kMishap, "a memory error that was contained"},
    Meaning{nvml::kDoubleBitError, Blame::kCard, "a double-bit ECC error"},
    Meaning{nvml::kRetirementFailure, Blame::kCard, "bad memory could not be retired"},
    Meaning{nvml::kFatalPoison, Blame::kCard, "a memory error that was not contained"},
    Meaning{nvml::kUnavailable, Blame::kCard, "it has become unavailable"},
};

constexpr std::array kRecoveries{
    Meaning{nvml::kDrainPeers, Blame::kNobody, "that its traffic with other cards should end"},
    Meaning{nvml::kDrainAndReset, Blame::kNobody, "that it needs a reset to get back its full capacity"},
    Meaning{nvml::kReset, Blame::kCard, "the driver asks for a reset"},
    Meaning{nvml::kReboot, Blame::kCard, "the driver asks for a reboot", "reboot"},
};

constexpr std::array kStatuses{
    Meaning{nvml::kCardIsLost, Blame::kCard, "the driver has lost it", kMendLostCard},
    Meaning{nvml::kResetRequired, Blame::kCard, "it needs a reset"},
};

template <class Table>
Verdict verdict_in(const Table& table, std::uint64_t number) {
  const auto found = std::ranges::find(table, number, &Meaning::number);
  if (found == table.end()) return {Blame::kNobody, "`dmesg` says more"};
  return {found->blame, found->what, found->mend};
}

}  // namespace

Verdict judge(const CardEvent& event) {
  if (event.status != 0) return verdict_in(kStatuses, event.status);
  if (event.type == nvml::kRecoveryAction) return verdict_in(kRecoveries, event.xid);
  if (event.type != nvml::kXid) return verdict_in(kEventTypes, event.type);
  Verdict verdict = verdict_in(kXids, event.xid);
  verdict.what = fmt::format("Xid {}, {}", event.xid, verdict.what);
  return verdict;
}

}  // namespace stoker::coproc

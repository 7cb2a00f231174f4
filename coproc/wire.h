// Sightings and readings as JSON: a line each from a probe, and a whole file for a dump. One format serves
// both, so that whatever a probe can say can be replayed. Missing keys take their defaults and unknown ones
// are skipped, which keeps old dumps readable.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "coproc/card_event.h"
#include "coproc/parking.h"
#include "coproc/sighting.h"

namespace stoker::coproc {

[[nodiscard]] std::string encode(const Report& report);
[[nodiscard]] Result<Report> decode_report(std::string_view line);

[[nodiscard]] std::string encode(const std::vector<Reading>& readings);
[[nodiscard]] Result<std::vector<Reading>> decode_readings(std::string_view line);

[[nodiscard]] std::string encode(const EventNews& news);
[[nodiscard]] Result<EventNews> decode_event_news(std::string_view line);

[[nodiscard]] std::string encode(const ParkingOrder& order);
[[nodiscard]] Result<ParkingOrder> decode_parking_order(std::string_view line);
[[nodiscard]] std::string encode(const ParkingAnswer& answer);
[[nodiscard]] Result<ParkingAnswer> decode_parking_answer(std::string_view line);

[[nodiscard]] std::string write_dump(const Sightings& sightings);
[[nodiscard]] Result<Sightings> read_dump(std::string_view text);

}  // namespace stoker::coproc

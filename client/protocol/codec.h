// Reads and writes a record from one list of its fields, under BOINC's names for them. The same text then
// serves the wire, the store and GUI RPC.
//
// A record lists its fields in `static void fields(auto& self, auto&& field)`. Reading is lenient: what is
// absent or unreadable keeps its value. The tables of base/xml/fields.h are for what people type.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "base/units.h"
#include "base/xml/element.h"
#include "base/xml/writer.h"

namespace stoker::client::protocol {

template <class Value>
constexpr bool kIsVector = false;
template <class Value>
inline constexpr bool kIsVector<std::vector<Value>> = true;
template <class Value>
constexpr bool kIsOptional = false;
template <class Value>
inline constexpr bool kIsOptional<std::optional<Value>> = true;

template <class Value>
void decode(const xml::Element& element, Value& out) {
  if constexpr (std::is_same_v<Value, std::string>) {
    out = element.text;
  } else if constexpr (std::is_same_v<Value, bool>) {
    out = element.text.empty() || parse_real(element.text).value_or(0) != 0;
  } else if constexpr (std::is_same_v<Value, double>) {
    out = parse_real(element.text).value_or(out);
  } else if constexpr (std::is_same_v<Value, Time> || std::is_same_v<Value, Seconds>) {
    if (const auto real = parse_real(element.text)) out = Value{Seconds{std::clamp(*real, 0.0, 1e11)}};
  } else if constexpr (std::is_same_v<Value, Bytes>) {
    // The bound leaves room to add sizes up.
    if (const auto real = parse_real(element.text))
      out = {static_cast<std::int64_t>(std::clamp(*real, 0.0, 1e15))};
  } else if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
    if (const auto integer = parse_integer(element.text)) out = static_cast<Value>(*integer);
  } else if constexpr (kIsVector<Value>) {
    decode(element, out.emplace_back());
  } else if constexpr (kIsOptional<Value>) {
    decode(element, out.emplace());
  } else {
    Value::fields(out, [&](std::string_view name, auto& member) {
      for (const xml::Element& child : element.children) {
        if (child.name == name) decode(child, member);
      }
    });
  }
}

template <class Record>
[[nodiscard]] Record decoded(const xml::Element& element) {
  Record record;
  decode(element, record);
  return record;
}

/// Empty text and false flags are left out, which BOINC's GUIs rely on.
template <class Value>
void encode(xml::Writer& out, std::string_view name, const Value& value);

/// The fields of `record`, with no element around them.
template <class Record>
void encode_fields(xml::Writer& out, const Record& record) {
  Record::fields(record, [&](std::string_view name, const auto& member) { encode(out, name, member); });
}

template <class Value>
void encode(xml::Writer& out, std::string_view name, const Value& value) {
  if constexpr (std::is_same_v<Value, std::string>) {
    if (!value.empty()) out.add(name, value);
  } else if constexpr (std::is_same_v<Value, bool>) {
    out.flag(name, value);
  } else if constexpr (std::is_arithmetic_v<Value>) {
    out.add(name, value);
  } else if constexpr (std::is_enum_v<Value>) {
    out.add(name, static_cast<int>(value));
  } else if constexpr (std::is_same_v<Value, Time>) {
    out.add(name, to_unix(value));
  } else if constexpr (std::is_same_v<Value, Seconds>) {
    out.add(name, value.count());
  } else if constexpr (std::is_same_v<Value, Bytes>) {
    out.add(name, value.count);
  } else if constexpr (kIsVector<Value>) {
    for (const auto& item : value) encode(out, name, item);
  } else if constexpr (kIsOptional<Value>) {
    if (value) encode(out, name, *value);
  } else {
    encode_fields(out.open(name), value);
    out.close();
  }
}

}  // namespace stoker::client::protocol

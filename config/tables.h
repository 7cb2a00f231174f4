// What the readers of the user's files have in common.
//
// Each file is a record, and each record has a public table of its fields, so that reference pages and
// schemas can be made from what the reader really accepts. A mistake costs the setting that it is in. Where
// it leaves in doubt what a rule applies to, it costs the whole rule: reading on, as BOINC does, turns "not
// on card 1" into "on no card".
#pragma once

#include <fmt/format.h>

#include "base/text.h"
#include "base/xml/fields.h"

namespace stoker::config {

/// A value that a reason may have to point to.
template <class Value>
struct Located {
  Value value{};
  SourceLine where;
};

template <class Value>
bool read_value(const xml::Element& element, const xml::FieldSpec& spec, Located<Value>& out,
                xml::Findings& findings) {
  if (!read_value(element, spec, out.value, findings)) return false;
  out.where = findings.where(element);
  return true;
}

template <class Value>
void describe_value(xml::FieldSpec& spec, const Located<Value>& usual) {
  describe_value(spec, usual.value);
}

template <class Block>
requires requires { Block::fields(); }
void describe_value(xml::FieldSpec& spec, const Block& /*usual*/) {
  spec = xml::with_elements<Block::fields>(spec);
}

/// How much had been found at some point.
struct Mark {
  explicit Mark(const xml::Findings& findings)
      : mistakes(findings.mistakes.size()), taken(findings.taken.size()) {}
  std::size_t mistakes;
  std::size_t taken;
};

/// Says, with each mistake since `start`, that `block` as a whole has no effect.
void note_dropped(const xml::Element& block, Mark start, xml::Findings& findings);

/// Reads a block that counts only if there is no mistake in it. `Block::check`, if there is one, finds those
/// that no single field shows.
template <class Block>
requires requires { Block::fields(); }
bool read_value(const xml::Element& element, const xml::FieldSpec& /*spec*/, Block& out,
                xml::Findings& findings) {
  const Mark before{findings};
  Block block;
  if constexpr (requires { block.where; }) block.where = findings.where(element);
  read_fields(element, Block::fields(), block, findings);
  if constexpr (requires { block.check(element, findings); }) block.check(element, findings);
  if (findings.mistakes.size() > before.mistakes) {
    note_dropped(element, before, findings);
    return false;
  }
  out = std::move(block);
  return true;
}

/// For what a rule applies to. It may be left out but not empty, which would match everything.
template <class Record, class Value>
xml::Field<Record> selector_field(std::string_view name, std::string_view help, Value Record::*member) {
  return {{.name = name, .help = help, .selects = true},
          [member](const xml::Element& element, xml::FieldSpec spec, Record& out, xml::Findings& findings) {
            spec.required = true;
            read_value(element, spec, out.*member, findings);
          }};
}

/// Adds a block of BOINC's that Stoker does not look into.
template <class Record>
xml::Fields<Record> with_unused_block(xml::Fields<Record> fields, std::string_view name) {
  fields.push_back(xml::unused_field<Record>(name));
  fields.back().spec.opaque = true;
  return fields;
}

/// Adds the elements, separated by spaces, that are valid for BOINC and that Stoker does not act on.
template <class Record>
xml::Fields<Record> with_unused(xml::Fields<Record> fields, std::string_view names) {
  for (const std::string_view name : split(names, ' ')) fields.push_back(xml::unused_field<Record>(name));
  return fields;
}

/// Nothing if the text is not XML with this root. Otherwise all that was right in it.
template <class Record>
std::optional<Record> read_record(std::string_view text, std::string_view root, xml::Findings& findings) {
  const auto element = xml::parse_root(text, root, findings);
  if (!element) return std::nullopt;
  Record record;
  read_fields(*element, Record::fields(), record, findings);
  return record;
}

}  // namespace stoker::config

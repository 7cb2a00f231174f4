// Reads the XML that people type, through tables of fields, and reports every mistake with its line.
//
// A schema validator was turned down: for elements that may come in any order, its messages list
// everything that could have stood there and suggest nothing.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "base/xml/element.h"

namespace stoker::xml {

/// A value that has been taken up.
struct Taken {
  std::string path;  ///< Below the root: "options/exclude_gpu/url".
  std::string value;
  SourceLine where;
};

/// A valid element that changes nothing.
struct Unused {
  std::string name;
  SourceLine where;
};

/// What has been found so far in one file.
struct Findings {
  std::string file;
  std::vector<Diagnostic> mistakes;
  std::vector<Taken> taken;
  std::vector<Unused> unused;
  std::string path;  ///< Of the element that is being read.

  [[nodiscard]] SourceLine where(const Element& element) const { return {file, element.line}; }
  void add(const Element& element, std::string problem, std::string mend) {
    mistakes.push_back({where(element), std::move(problem), std::move(mend)});
  }
};

enum class Holds { kText, kSwitch, kWholeNumber, kNumber, kElements, kUnused };

/// What a table says about one element, whatever it is read into.
struct FieldSpec {
  std::string_view name;
  std::string_view help;
  double min = 0;
  double max = std::numeric_limits<double>::max();
  bool required = false;
  bool repeats = false;
  bool selects = false;  ///< It says what its block applies to, which without it is more.
  bool opaque = false;   ///< It is unused, and may have attributes and children that nothing looks at.

  // A field that is read into a member gets these from it.
  Holds holds = Holds::kText;
  std::optional<double> usual;
  std::vector<FieldSpec> (*inside)() = nullptr;
};

/// The specs in the table that `kTable` returns.
template <auto kTable>
[[nodiscard]] std::vector<FieldSpec> specs_of() {
  std::vector<FieldSpec> specs;
  for (const auto& field : kTable()) specs.push_back(field.spec);
  return specs;
}

/// For an element whose children are those of `kTable`.
template <auto kTable>
[[nodiscard]] FieldSpec with_elements(FieldSpec spec) {
  spec.holds = Holds::kElements;
  spec.inside = specs_of<kTable>;
  return spec;
}

// Each fills in what the type and the default of a member say about its field.
void describe_value(FieldSpec& spec, bool usual);
void describe_value(FieldSpec& spec, int usual);
void describe_value(FieldSpec& spec, double usual);
void describe_value(FieldSpec& spec, const std::string& usual);

template <class Value>
void describe_value(FieldSpec& spec, const std::optional<Value>& /*none*/) {
  describe_value(spec, Value{});
  spec.usual.reset();
}

template <class Value>
void describe_value(FieldSpec& spec, const std::vector<Value>& /*none*/) {
  describe_value(spec, std::optional<Value>{});
}

// Each sets `out` and returns true, or adds a mistake and leaves `out` alone.
bool read_value(const Element& element, const FieldSpec& spec, bool& out, Findings& findings);
bool read_value(const Element& element, const FieldSpec& spec, int& out, Findings& findings);
bool read_value(const Element& element, const FieldSpec& spec, double& out, Findings& findings);
bool read_value(const Element& element, const FieldSpec& spec, std::string& out, Findings& findings);

template <class Value>
bool read_value(const Element& element, const FieldSpec& spec, std::optional<Value>& out,
                Findings& findings) {
  Value value{};
  if (!read_value(element, spec, value, findings)) return false;
  out = std::move(value);
  return true;
}

template <class Value>
bool read_value(const Element& element, const FieldSpec& spec, std::vector<Value>& out, Findings& findings) {
  Value value{};
  if (!read_value(element, spec, value, findings)) return false;
  out.push_back(std::move(value));
  return true;
}

/// One row of the table for a `Record`. The default is whatever the record held before.
template <class Record>
struct Field {
  using Reader = std::function<void(const Element&, const FieldSpec&, Record&, Findings&)>;

  Field(FieldSpec field_spec, Reader reader) : spec(field_spec), read(std::move(reader)) {}

  template <class Value>
  Field(FieldSpec field_spec, Value Record::*member)
      : Field(field_spec, [member](const Element& element, const FieldSpec& own, Record& out,
                                   Findings& findings) { read_value(element, own, out.*member, findings); }) {
    const Record fresh{};
    describe_value(spec, fresh.*member);
  }

  FieldSpec spec;
  Reader read;
};

template <class Record>
using Fields = std::vector<Field<Record>>;

/// For an element that is valid, and that nothing acts on.
template <class Record>
[[nodiscard]] Field<Record> unused_field(std::string_view name) {
  return {{.name = name, .repeats = true, .holds = Holds::kUnused}, [](auto&&...) {}};
}

/// Calls `read` with each child and the index of its spec. Reports attributes, and unknown, repeated and
/// missing children.
void match_children(const Element& parent, std::span<const FieldSpec> specs, Findings& findings,
                    const std::function<void(const Element&, std::size_t)>& read);

/// Fills `out` from the children of `parent`. Returns whether there was no mistake in them.
template <class Record>
bool read_fields(const Element& parent, const Fields<Record>& fields, Record& out, Findings& findings) {
  std::vector<FieldSpec> specs;
  for (const Field<Record>& field : fields) specs.push_back(field.spec);
  const std::size_t before = findings.mistakes.size();
  match_children(parent, specs, findings, [&](const Element& child, std::size_t index) {
    fields[index].read(child, specs[index], out, findings);
  });
  return findings.mistakes.size() == before;
}

/// The root element of a user's file, or nothing if the file is not XML or has another root than `name`.
[[nodiscard]] std::optional<Element> parse_root(std::string_view bytes, std::string_view name,
                                                Findings& findings);

}  // namespace stoker::xml

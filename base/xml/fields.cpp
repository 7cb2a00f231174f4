#include "base/xml/fields.h"

#include <algorithm>

#include "base/text.h"
#include "base/xml/repair.h"

namespace stoker::xml {
namespace {

/// No file has any. `specs` are those of the element's children.
void report_attributes(const Element& element, std::span<const FieldSpec> specs, Findings& findings) {
  std::vector<std::string_view> names;
  for (const FieldSpec& spec : specs) names.push_back(spec.name);
  for (const auto& [name, value] : element.attributes) {
    const auto meant = closest_name(name, names);
    findings.add(element,
                 fmt::format("<{}> takes no attribute, but has {}=\"{}\"", element.name, name, value),
                 meant ? fmt::format("put <{0}>{1}</{0}> inside it instead", *meant, value)
                 : specs.empty()
                     ? fmt::format("only a value between <{0}> and </{0}> counts, so remove it", element.name)
                     : "remove it");
  }
}

/// Also reports the usual result of a forgotten slash, `<a>1<a>`, and of an element put one level too deep.
bool holds_only_text(const Element& element, Findings& findings) {
  report_attributes(element, {}, findings);
  if (element.children.empty()) return element.attributes.empty();
  const Element& inner = element.children.front();
  findings.add(inner, fmt::format("<{}> takes a value, but holds <{}>", element.name, inner.name),
               fmt::format("put </{}> before it", element.name));
  return false;
}

std::optional<double> read_number(const Element& element, const FieldSpec& spec, Findings& findings) {
  if (!holds_only_text(element, findings)) return std::nullopt;
  const auto value = parse_real(element.text);
  if (!value) {
    const auto has = [&](char sign) { return element.text.find(sign) != std::string::npos; };
    findings.add(element, fmt::format("<{}> needs a number, not \"{}\"", element.name, element.text),
                 element.text.empty()                            ? "fill it in, or remove it"
                 : has(',') && spec.holds == Holds::kWholeNumber ? "write one whole number, with no commas"
                 : has(',') ? "write one number, with a point for decimals and no commas"
                 : has(':') ? "write a decimal, such as 8.5 for 8:30"
                            : "write digits only, without a unit");
    return std::nullopt;
  }
  if (*value >= spec.min && *value <= spec.max) return value;
  findings.add(element, fmt::format("<{}> cannot be {}", element.name, element.text),
               *value < spec.min ? fmt::format("write {} or more", spec.min)
                                 : fmt::format("write {} or less", spec.max));
  return std::nullopt;
}

void report_unknown(const Element& parent, const Element& child, std::span<const FieldSpec> specs,
                    Findings& findings) {
  std::vector<std::string_view> names;
  for (const FieldSpec& spec : specs) names.push_back(spec.name);
  for (const FieldSpec& spec : specs) {
    if (spec.inside == nullptr || std::ranges::count(spec.inside(), child.name, &FieldSpec::name) == 0)
      continue;
    return findings.add(child, fmt::format("<{}> has no effect directly in <{}>", child.name, parent.name),
                        fmt::format("put it between <{0}> and </{0}>", spec.name));
  }
  const auto meant = closest_name(child.name, names);
  findings.add(child, fmt::format("<{}> does not belong in <{}>", child.name, parent.name),
               meant ? fmt::format("did you mean <{}>?", *meant) : "move or remove it");
}

/// Whether `name`, inside `block`, would have narrowed it.
bool would_narrow(std::string_view name, const Element& block, const FieldSpec& spec) {
  const auto selects = [&](const FieldSpec& inner) { return inner.selects && inner.name == name; };
  return spec.inside != nullptr && block.find(name) == nullptr && std::ranges::any_of(spec.inside(), selects);
}

/// What would have narrowed the block `parent.children[at]` from inside: an attribute of the parent, or one
/// of the misplaced elements next to the block.
std::optional<std::string> stray_selector(const Element& parent, std::size_t at, const FieldSpec& spec,
                                          std::span<const FieldSpec> siblings) {
  const Element& block = parent.children[at];
  for (const auto& [name, value] : parent.attributes) {
    if (would_narrow(name, block, spec)) return fmt::format("{}=\"{}\"", name, value);
  }
  for (const int step : {1, -1}) {
    for (std::size_t beside = at + step; beside < parent.children.size(); beside += step) {
      const std::string& name = parent.children[beside].name;
      if (std::ranges::count(siblings, name, &FieldSpec::name) > 0) break;
      if (would_narrow(name, block, spec)) return fmt::format("<{}>", name);
    }
  }
  return std::nullopt;
}

bool means_yes(std::string_view word) { return word.empty() || word == "1" || word == "true"; }

void read_child(const Element& child, const FieldSpec& spec, Findings& findings,
                const std::function<void()>& read) {
  const std::size_t mistakes = findings.mistakes.size();
  const std::string outer = findings.path;
  findings.path += (outer.empty() ? "" : "/") + child.name;
  if (spec.holds != Holds::kUnused || spec.opaque || holds_only_text(child, findings)) read();
  if (spec.holds == Holds::kUnused) {
    findings.unused.push_back({child.name, findings.where(child)});
  } else if (spec.holds != Holds::kElements && findings.mistakes.size() == mistakes) {
    const char* on_or_off = means_yes(lower_case(child.text)) ? "1" : "0";
    findings.taken.push_back(
        {findings.path, spec.holds == Holds::kSwitch ? on_or_off : child.text, findings.where(child)});
  }
  findings.path = outer;
}

}  // namespace

void describe_value(FieldSpec& spec, bool usual) {
  spec.holds = Holds::kSwitch;
  spec.usual = usual ? 1 : 0;
}

void describe_value(FieldSpec& spec, int usual) {
  spec.holds = Holds::kWholeNumber;
  spec.usual = usual;
}

void describe_value(FieldSpec& spec, double usual) {
  spec.holds = Holds::kNumber;
  spec.usual = usual;
}

void describe_value(FieldSpec& spec, const std::string& /*usual*/) { spec.holds = Holds::kText; }

bool read_value(const Element& element, const FieldSpec& /*spec*/, bool& out, Findings& findings) {
  if (!holds_only_text(element, findings)) return false;
  const std::string word = lower_case(element.text);
  const bool yes = means_yes(word);
  if (!yes && word != "0" && word != "false") {
    findings.add(element, fmt::format("<{}> cannot be \"{}\"", element.name, element.text), "write 1 or 0");
    return false;
  }
  out = yes;
  return true;
}

bool read_value(const Element& element, const FieldSpec& spec, int& out, Findings& findings) {
  FieldSpec bounded = spec;
  bounded.min = std::max<double>(spec.min, std::numeric_limits<int>::min());
  bounded.max = std::min<double>(spec.max, std::numeric_limits<int>::max());
  const auto value = read_number(element, bounded, findings);
  if (!value) return false;
  if (*value != static_cast<int>(*value)) {
    findings.add(element, fmt::format("<{}> cannot be {}", element.name, element.text),
                 "write a whole number");
    return false;
  }
  out = static_cast<int>(*value);
  return true;
}

bool read_value(const Element& element, const FieldSpec& spec, double& out, Findings& findings) {
  const auto value = read_number(element, spec, findings);
  out = value.value_or(out);
  return value.has_value();
}

bool read_value(const Element& element, const FieldSpec& spec, std::string& out, Findings& findings) {
  if (!holds_only_text(element, findings)) return false;
  if (spec.required && element.text.empty()) {
    findings.add(element, fmt::format("<{}> is empty", element.name), "fill it in");
    return false;
  }
  out = element.text;
  return true;
}

void match_children(const Element& parent, std::span<const FieldSpec> specs, Findings& findings,
                    const std::function<void(const Element&, std::size_t)>& read) {
  report_attributes(parent, specs, findings);
  if (!parent.text.empty()) {
    findings.add(parent,
                 fmt::format("<{}> holds the stray text \"{}\"", parent.name, split(parent.text, '\n')[0]),
                 "put it in an element, or between <!-- and -->");
  }
  std::vector<const Element*> seen(specs.size());
  for (std::size_t at = 0; at < parent.children.size(); ++at) {
    const Element& child = parent.children[at];
    const auto index =
        static_cast<std::size_t>(std::ranges::find(specs, child.name, &FieldSpec::name) - specs.begin());
    if (index == specs.size()) {
      report_unknown(parent, child, specs, findings);
    } else if (seen[index] != nullptr && !specs[index].repeats) {
      findings.add(child, fmt::format("<{}> is already set on line {}", child.name, seen[index]->line),
                   "keep one of the two");
    } else if (const auto stray = stray_selector(parent, at, specs[index], specs)) {
      findings.add(child, fmt::format("{} stands beside this <{}>, and not in it", *stray, child.name),
                   fmt::format("move or remove it (until then, the <{}> on line {} is ignored)", child.name,
                               child.line));
    } else {
      seen[index] = &child;
      read_child(child, specs[index], findings, [&] { read(child, index); });
    }
  }
  for (std::size_t index = 0; index < specs.size(); ++index) {
    if (specs[index].required && seen[index] == nullptr) {
      findings.add(parent, fmt::format("<{}> has no <{}>", parent.name, specs[index].name), "add one");
    }
  }
}

std::optional<Element> parse_root(std::string_view bytes, std::string_view name, Findings& findings) {
  auto root = parse(tidy_typed_file(bytes), findings.file);
  if (!root) {
    findings.mistakes.push_back(root.error());
    return std::nullopt;
  }
  // These lead an editor to the file's schema.
  root->attributes.erase("noNamespaceSchemaLocation");
  root->attributes.erase("schemaLocation");
  if (root->name == name) return std::move(*root);
  findings.add(*root, fmt::format("the outermost element is <{}>", root->name),
               fmt::format("put everything between <{0}> and </{0}>", name));
  return std::nullopt;
}

}  // namespace stoker::xml

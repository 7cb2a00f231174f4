#include "client/batch/request.h"

#include "base/xml/percent.h"
#include "base/xml/writer.h"

namespace stoker::client {
namespace {

using xml::percent_decode;
using xml::percent_encode;

void write_words(xml::Writer& out, std::string_view name, const std::vector<std::string>& words) {
  for (const std::string& word : words) out.add(name, percent_encode(word));
}

std::vector<std::string> read_words(const xml::Element& parent, std::string_view name) {
  std::vector<std::string> words;
  for (const xml::Element* child : parent.find_all(name)) words.push_back(percent_decode(child->text));
  return words;
}

void write_variables(xml::Writer& out, std::string_view element, const Variables& variables) {
  for (const auto& [name, value] : variables)
    out.add(element, percent_encode(fmt::format("{}={}", name, value)));
}

Variables read_variables(const xml::Element& parent, std::string_view element) {
  Variables variables;
  for (const std::string& word : read_words(parent, element)) {
    if (const std::size_t at = word.find('='); at != std::string::npos)
      variables[word.substr(0, at)] = word.substr(at + 1);
  }
  return variables;
}

void write_terms(xml::Writer& out, const TaskTerms& terms) {
  write_words(out, "card", terms.cards);
  if (terms.video_memory) out.add("video_memory", terms.video_memory->count);
  if (terms.memory) out.add("memory", terms.memory->count);
  if (terms.cpus) out.add("cpus", *terms.cpus);
  if (terms.time_limit) out.add("time_limit", terms.time_limit->count());
  if (terms.retries != 0) out.add("retries", terms.retries);
  if (terms.halt_after) out.add("halt_after", *terms.halt_after);
  write_variables(out, "env", terms.environment);
  out.flag("resumable", terms.resumable);
}

TaskTerms read_terms(const xml::Element& element) {
  TaskTerms terms{.cards = read_words(element, "card"),
                  .cpus = element.real_of("cpus"),
                  .retries = static_cast<int>(element.integer_of("retries").value_or(0)),
                  .halt_after = element.integer_of("halt_after"),
                  .environment = read_variables(element, "env"),
                  .resumable = element.flag_of("resumable")};
  if (const auto count = element.integer_of("video_memory")) terms.video_memory = Bytes{*count};
  if (const auto count = element.integer_of("memory")) terms.memory = Bytes{*count};
  if (const auto seconds = element.real_of("time_limit")) terms.time_limit = Seconds{*seconds};
  return terms;
}

void write_sweep(xml::Writer& out, const Sweep& sweep) {
  out.open("sweep").add("folder", percent_encode(sweep.folder));
  write_variables(out, "env", sweep.environment);
  write_words(out, "name", sweep.names);
  write_words(out, "telling_name", sweep.telling_names);
  for (const std::vector<std::string>& point : sweep.points) {
    out.open("point");
    write_words(out, "v", point);
    out.close();
  }
  out.close();
}

Sweep read_sweep(const xml::Element& element) {
  Sweep sweep{percent_decode(element.text_of("folder")), read_variables(element, "env"),
              read_words(element, "name"), read_words(element, "telling_name")};
  for (const xml::Element* point : element.find_all("point")) {
    sweep.points.push_back(read_words(*point, "v"));
    sweep.points.back().resize(sweep.names.size());
  }
  return sweep;
}

}  // namespace

std::string to_xml(const BatchRequest& request) {
  xml::Writer out{"stoker_submit"};
  out.add("program", percent_encode(request.program))
      .add("out", percent_encode(request.out))
      .add("class", percent_encode(request.class_name))
      .add("classes", percent_encode(request.classes_file))
      .flag("again", request.again)
      .flag("keep", request.keep)
      .flag("confine", request.confine)
      .flag("halted", request.halted);
  if (request.gpus) out.add("gpus", *request.gpus);
  if (request.per_card) out.add("per_card", *request.per_card);
  if (request.isolate) out.flag("isolate", true);
  if (!request.name.empty()) out.add("name", percent_encode(request.name));
  if (request.group != 0) out.add("group", request.group);
  write_terms(out, request.terms);
  if (request.sweep) write_sweep(out, *request.sweep);
  for (const Path& input : request.inputs) out.add("input", percent_encode(input));
  write_words(out, "argument", request.arguments);
  return out.finish();
}

BatchRequest read_batch_request(const xml::Element& element) {
  BatchRequest request{.program = percent_decode(element.text_of("program")),
                       .arguments = read_words(element, "argument"),
                       .out = percent_decode(element.text_of("out")),
                       .class_name = percent_decode(element.text_of("class")),
                       .classes_file = percent_decode(element.text_of("classes")),
                       .gpus = element.integer_of("gpus"),
                       .again = element.flag_of("again"),
                       .keep = element.flag_of("keep"),
                       .confine = element.flag_of("confine"),
                       .per_card = element.integer_of("per_card"),
                       .isolate = element.flag_of("isolate"),
                       .terms = read_terms(element),
                       .group = static_cast<int>(element.integer_of("group").value_or(0)),
                       .halted = element.flag_of("halted")};
  for (const std::string& input : read_words(element, "input")) request.inputs.emplace_back(input);
  if (const xml::Element* sweep = element.find("sweep")) request.sweep = read_sweep(*sweep);
  request.name = percent_decode(element.text_of("name"));
  return request;
}

}  // namespace stoker::client

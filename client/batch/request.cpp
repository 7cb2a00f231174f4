#include "client/batch/request.h"

#include "base/xml/percent.h"
#include "base/xml/writer.h"

namespace stoker::client {

std::string to_xml(const BatchRequest& request) {
  using xml::percent_encode;
  xml::Writer out{"stoker_submit"};
  out.add("program", percent_encode(request.program))
      .add("out", percent_encode(request.out))
      .add("class", percent_encode(request.class_name))
      .add("classes", percent_encode(request.classes_file))
      .flag("again", request.again)
      .flag("confine", request.confine);
  if (request.gpus) out.add("gpus", *request.gpus);
  if (request.per_card) out.add("per_card", *request.per_card);
  if (request.isolate) out.flag("isolate", true);
  if (request.group != 0) out.add("group", request.group);
  for (const Path& input : request.inputs) out.add("input", percent_encode(input));
  for (const std::string& argument : request.arguments) out.add("argument", percent_encode(argument));
  return out.finish();
}

BatchRequest read_batch_request(const xml::Element& element) {
  using xml::percent_decode;
  BatchRequest request{.program = percent_decode(element.text_of("program")),
                       .out = percent_decode(element.text_of("out")),
                       .class_name = percent_decode(element.text_of("class")),
                       .classes_file = percent_decode(element.text_of("classes")),
                       .gpus = element.integer_of("gpus"),
                       .again = element.flag_of("again"),
                       .confine = element.flag_of("confine"),
                       .per_card = element.integer_of("per_card"),
                       .isolate = element.flag_of("isolate"),
                       .group = static_cast<int>(element.integer_of("group").value_or(0))};
  for (const xml::Element& child : element.children) {
    if (child.name == "input") request.inputs.emplace_back(percent_decode(child.text));
    if (child.name == "argument") request.arguments.push_back(percent_decode(child.text));
  }
  return request;
}

}  // namespace stoker::client

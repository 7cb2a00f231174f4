#include "tests/client/submission/job_host.h"

#include "base/xml/element.h"
#include "client/protocol/app_text.h"

namespace stoker::test {

JobEnd do_job(const Path& pack, const std::string& app, const std::string& command_line,
              const std::map<std::string, std::string>& inputs) {
  const auto parsed = [](const Path& file) { return xml::parse(read_file(file).value(), "").value(); };
  const Scratch slot;
  for (const auto& [name, content] : inputs) slot.write(name, content);
  const Path version = list_folder(list_folder(pack / "apps" / app).at(0)).at(0);
  const xml::Element listing = parsed(version / "version.xml");
  Path program;
  for (const xml::Element* file : listing.find_all("file")) {
    const Path name = slot / file->text_of("logical_name");
    std::filesystem::create_directories(name.parent_path());
    std::filesystem::copy_file(version / file->text_of("physical_name"), name);
    if (file->flag_of("main_program")) program = name;
  }
  std::string line = xml::parse("<a>" + command_line + "</a>", "").value().text;
  if (listing.flag_of("is_wrapper")) {
    const xml::Element task = parsed(slot / "job.xml").children.at(0);
    program = slot / task.text_of("application");
    line = task.text_of("command_line");
    slot.write("init_data.xml",
               "<app_init_data>\n<gpu_type>NVIDIA</gpu_type>\n<gpu_device_num>1</gpu_device_num>\n</"
               "app_init_data>\n");
  }
  std::vector<std::string> words = client::protocol::split_command_line(line);
  words.insert(words.begin(), program);
  const Finished ended = run(words, {{"CUDA_VISIBLE_DEVICES", ""}}, slot.path());

  const std::string message =
      ended.status == 0 ? "" : fmt::format("process exited with code {}", ended.status);
  JobEnd end{ended.status, client::protocol::format_stderr(message, ended.err)};
  const xml::Element outputs = parsed(pack / "templates" / (app + "_out"));
  std::size_t index = 0;
  for (const xml::Element* file : outputs.find("result")->find_all("file_ref")) {
    if (const auto content = read_file(slot / file->text_of("open_name"))) end.outputs[index] = *content;
    ++index;
  }
  return end;
}

}  // namespace stoker::test

#include "tests/client/submission/job_server.h"

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "base/xml/percent.h"
#include "base/xml/writer.h"
#include "client/pack/folder.h"

namespace stoker::test {
namespace {

std::vector<std::string> form_parts(const WebRequest& request) {
  const std::string mark = "\r\n--" + std::string{between(request.headers, "boundary=", "\r").value_or("")};
  std::vector<std::string> parts;
  for (std::size_t at = 0; (at = request.body.find("\r\n\r\n", at)) != std::string::npos;) {
    const std::size_t end = request.body.find(mark, at + 4);
    parts.push_back(request.body.substr(at + 4, end - at - 4));
    at = end;
  }
  return parts;
}

std::string parameter(const WebRequest& request, const std::string& name) {
  return xml::percent_decode(std::string{between(request.path + "&", name + "=", "&").value_or("")});
}

std::size_t index_of(std::string_view id) { return static_cast<std::size_t>(parse_integer(id).value() - 1); }

std::string html(std::string_view text) {
  return replace_all(replace_all(xml::escape(text), "\"", "&quot;"), "'", "&#039;");
}

WebAnswer xml_answer(const std::string& operation, const Result<std::string>& reply) {
  std::string body =
      reply ? *reply
            : fmt::format("<error>\n    <error_num>-1</error_num>\n    <error_msg>{}</error_msg>\n</error>\n",
                          reply.error().message);
  if (!operation.empty()) body = fmt::format("<{0}>\n{1}</{0}>\n", operation, body);
  return {"<?xml version=\"1.0\" encoding=\"ISO-8859-1\" ?>\n" + body};
}

}  // namespace

JobServer::JobServer(client::Loop& loop, Path pack)
    : pack_(std::move(pack)), web_(loop, [this](const WebRequest& request) {
        if (outage) {
          ++calls["outage"];
          return *outage;
        }
        std::string call{between(request.path, "/demo/", ".php").value_or("")};
        WebAnswer answer = request.method == "POST" ? answer_call(request, call) : answer_page(request, call);
        ++calls[call];
        tamper(call, answer);
        return answer;
      }) {}

void JobServer::work(std::size_t most) {
  for (Job& job : jobs) {
    if (job.end || job.cancelled || most == 0) continue;
    job.end = do_job(pack_, app(), job.command_line, job.inputs);
    job.version =
        client::pack::read_version_number(list_folder(pack_ / "apps" / app()).at(0).filename().native())
            .value();
    --most;
  }
}

JobServer::Job* JobServer::find_job(std::string_view name) {
  const auto found = std::ranges::find(jobs, name, &Job::name);
  return found == jobs.end() ? nullptr : &*found;
}

std::string JobServer::template_text(std::string_view which) const {
  return read_file(pack_ / "templates" / fmt::format("{}_{}", app(), which)).value();
}

WebAnswer JobServer::answer_call(const WebRequest& request, std::string& call) {
  if (request.body.size() > post_max_size) return xml_answer("", fail("can't parse request message: "));
  Parts parts = form_parts(request);
  const xml::Element root = xml::parse(parts.at(0), "").value();
  parts.erase(parts.begin());
  call = root.name;
  const Job* job = find_job(root.text_of("job_name"));
  if (call == "query_completed_job" && job != nullptr && !job->is_done()) return {.status = 500};
  if (request.path.ends_with("job_file.php") && root.integer_of("batch_id") > 0)
    return {
        "<br />\n<b>Fatal error</b>:  Uncaught mysqli_sql_exception: Table 'batch_file_assoc' doesn't exist "
        "in /a"};
  return xml_answer(call, carry_out(root, parts));
}

JobServer::Reply JobServer::carry_out(const xml::Element& request, const Parts& attached) {
  const std::string& call = request.name;
  if (call == "ping") return "<success>1</success>\n";
  if (request.find("app_name") != nullptr && request.text_of("app_name") != app())
    return fail("app not found: {}", request.text_of("app_name"));
  if (request.text_of("authenticator") != kKey) return fail("bad authenticator");
  if (!may_submit) return fail("no submit access");
  if (call == "get_templates")
    return fmt::format("<templates>\n{}\n{}\n</templates>\n", template_text("in"), template_text("out"));
  if (call == "upload_files") return upload_files(request, attached);
  if (call == "submit_batch") return submit_batch(*request.find("batch"));
  if (call == "query_batch") return query_batch(request.text_of("batch_name"));
  if (call == "create_batch") {
    batches.push_back({request.text_of("batch_name")});  // Two may have one name.
    return fmt::format("<batch_id>{}</batch_id>\n", batches.size());
  }
  if (call == "query_files") {
    std::string absent;
    int at = 0;
    for (const xml::Element* name : request.find_all("phys_name")) {
      if (!files.contains(name->text)) absent += fmt::format("<file>{}</file>\n", at);
      ++at;
    }
    return fmt::format("<absent_files>\n{}</absent_files>\n", absent);
  }
  if (call != "abort_batch" && call != "retire_batch") return about_jobs(request);
  const std::size_t batch = index_of(request.text_of("batch_id"));
  batches.at(batch).state = call == "abort_batch" ? 3 : 4;
  for (Job& job : jobs)
    job.cancelled = job.cancelled || (job.batch == batch && (call == "abort_batch" || !job.end));
  return "<success>1</success>\n";
}

JobServer::Reply JobServer::about_jobs(const xml::Element& request) {
  if (request.name == "query_job") {
    const Job& job = jobs.at(index_of(request.text_of("job_id")));
    return fmt::format("<instance>\n<name>{}_0</name>\n<id>{}</id>\n<state>{}</state>\n</instance>\n",
                       job.name, request.text_of("job_id"),
                       job.is_done() ? "Completed and validated" : "Error while computing");
  }
  if (request.name == "query_completed_job") {
    return fmt::format("<completed_job>\n<stderr_out><![CDATA[\n{}   ]]></stderr_out>\n</completed_job>\n",
                       html(find_job(request.text_of("job_name"))->end->report));
  }
  if (request.name != "abort_jobs") return fail("bad command");
  std::string said;
  for (const xml::Element* name : request.find_all("job_name")) {
    find_job(name->text)->cancelled = true;
    said += fmt::format("<aborted {}>\n", name->text);  // Which is no XML.
  }
  return said + "<success>1</success>\n";
}

JobServer::Reply JobServer::upload_files(const xml::Element& request, const Parts& attached) {
  const auto names = request.find_all("phys_name");
  if (attached.size() > max_file_uploads)
    return fail("# of uploaded files ({}) doesn't agree with request ({})", max_file_uploads, names.size());
  for (const std::string& content : attached) {
    if (content.size() > upload_max_filesize)
      return fail("x upload failed because: The uploaded file exceeds upload_max_filesize of php.ini.");
  }
  files_uploaded += attached.size();
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (!files.emplace(names[at]->text, attached.at(at)).second)
      return fail("BoincJobFile::insert({}) failed: Duplicate entry", names[at]->text);
  }
  return "<success/>\n";
}

JobServer::Reply JobServer::submit_batch(const xml::Element& batch) {
  const std::size_t id = index_of(batch.text_of("batch_id"));
  if (batches.at(id).state != 0) return fail("batch not in init state");
  if (batch.find("workunit_template_file") == nullptr) return fail("couldn't parse input template file");
  const xml::Element usual = xml::parse(template_text("in"), "").value();
  std::vector<Job> added;
  for (const xml::Element* element : batch.find_all("job")) {
    Job job{element->text_of("name"), id, element->text_of("command_line")};
    if (job.command_line.find_first_of("\"'\\\n") != std::string::npos || job.command_line.size() > 4000)
      return fail("create_work failed: create_work: bad stdin argument");
    if (find_job(job.name) != nullptr) return fail("create_work failed: Duplicate entry '{}'", job.name);
    const xml::Element& layout =
        element->find("input_template") != nullptr ? *element->find("input_template") : usual;
    const auto names = layout.find("workunit")->find_all("file_ref");
    const xml::Element& listed = *element->find("input_file");
    for (const xml::Element* file : layout.find_all("file_info")) {
      const bool is_listed = file->find("physical_name") == nullptr;
      const std::string source = is_listed ? listed.text_of("source") : file->text_of("physical_name");
      const bool is_inline = is_listed && listed.text_of("mode") == "inline";
      if (!is_inline && !files.contains(source)) return fail("create_work failed: missing MD5 info file");
      const std::string name = names.at(job.inputs.size())->text_of("open_name");
      job.inputs[name] = is_inline ? source + "\n" : files[source];
    }
    added.push_back(std::move(job));
  }
  jobs.insert(jobs.end(), added.begin(), added.end());
  batches[id].state = 1;
  return fmt::format("<batch_id>{}</batch_id>\n", id + 1);
}

JobServer::Reply JobServer::query_batch(const std::string& name) {
  const auto batch = std::ranges::find(batches, name, &Batch::name);
  if (batch == batches.end()) return fail("no such batch");
  if (hosts_work) work();
  const auto id = static_cast<std::size_t>(batch - batches.begin());
  xml::Writer out;
  out.raw("<br />\n<b>Deprecated</b>:  Creation of dynamic property in <b>/a</b> on line <b>187</b><br />");
  out.add("id", id + 1).add("state", batch->state).add("name", name);
  for (std::size_t at = 0; at < jobs.size(); ++at) {
    const Job& job = jobs[at];
    if (job.batch != id) continue;
    const bool failed = job.end && !job.is_done();
    out.open("job")
        .add("id", at + 1)
        .add("name", job.name)
        .add("canonical_instance_id", job.is_done() ? at + 1 : 0);
    if (failed) out.add("error", "too_many_error_results");
    if (job.cancelled) out.add("error", "cancelled");
    out.add("status", failed || job.cancelled ? "error" : job.end ? "done" : "queued").close();
  }
  return out.finish();
}

WebAnswer JobServer::answer_page(const WebRequest& request, const std::string& script) {
  if (script == "get_output") {
    const std::string instance = parameter(request, "result_name");
    if (parameter(request, "auth_str") != md5_hex(kKey + instance)) return {"ERROR: bad authenticator"};
    const auto& outputs = find_job(instance.substr(0, instance.size() - 2))->end->outputs;
    const auto number = parse_integer(parameter(request, "file_num")).value();
    if (number >= std::ssize(outputs))
      return {fmt::format("ERROR: bad file num: {} > {}", number, outputs.size())};
    const auto& [index, content] = *std::next(outputs.begin(), number);
    return {content, 200,
            fmt::format("Content-Disposition: attachment; filename={}_r77_{}\r\n", instance, index)};
  }
  if (!has_pages) return {.status = 404};
  if (script == "result_status") {
    xml::Writer out{"results"};
    const std::string ids = parameter(request, "ids");
    for (const std::string_view id : split(ids, ',')) {
      out.open("result").add("id", id).add("hostid", 7).add("name", jobs.at(index_of(id)).name + "_0");
      out.add("app_version_num", jobs.at(index_of(id)).version).add("elapsed_time", 12.5).close();
    }
    return xml_answer("", out.finish());
  }
  if (request.headers.find(fmt::format("Cookie: auth={}\r", kKey)) == std::string::npos) return {"Log in"};
  if (script == "show_host_detail")
    return {
        "<tr>\n<td width=\"40%\" class=\"text-right \">Domain name</td>\n<td style=\"padding-left:12px\" "
        ">node3</td>\n</tr>"};
  return {"<h3>Stderr output</h3> <pre>" +
          html(jobs.at(index_of(parameter(request, "resultid"))).end->report) + "</pre>"};
}

}  // namespace stoker::test

#include "client/pack/templates.h"

#include "client/runner/slot.h"

namespace stoker::client::pack {

std::string input_template(const Manifest& manifest, Bytes disk, Seconds deadline) {
  xml::Writer out{"input_template"};
  write_manifest(out, manifest);
  // Other jobs may have the same INPUT.
  out.open("file_info").add("number", 0).flag("no_delete", !manifest.wrapped).close();
  out.open("workunit").open("file_ref").add("file_number", 0);
  out.add("open_name", manifest.wrapped ? kTaskFileName : "in").flag("copy_file").close();
  // Nobody knows how long a task takes. The server learns that, and the bound is never to be reached.
  out.add("rsc_fpops_est", "3.6e12").add("rsc_fpops_bound", "1e21").add("rsc_disk_bound", disk.count);
  out.add("delay_bound", static_cast<std::int64_t>(deadline.count()))
      .add("min_quorum", 1)
      .add("target_nresults", 1);
  // A job whose host vanishes goes to another. One that fails gets a second try, which is the least possible.
  out.add("max_error_results", 1).add("max_total_results", 5).add("max_success_results", 5);
  return out.finish();
}

std::string output_template(const Manifest& manifest, std::vector<std::string> outputs, Bytes disk) {
  if (manifest.wrapped) {
    outputs = {std::string{kArchiveName}};
  } else {
    outputs.emplace_back(kStdoutName);  // Only Stoker's hosts keep it.
  }
  xml::Writer out{"output_template"};
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    out.open("file_info").raw(fmt::format("<name><OUTFILE_{}/></name>", at));
    out.flag("generated_locally").flag("upload_when_present").add("max_nbytes", disk.count);
    out.raw("<url><UPLOAD_URL/></url>").close();
  }
  out.open("result");
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    out.open("file_ref").raw(fmt::format("<file_name><OUTFILE_{}/></file_name>", at));
    out.add("open_name", outputs[at]).flag("copy_file").flag("optional", outputs[at] == kStdoutName).close();
  }
  // Otherwise a host keeps a batch's last results for up to an hour.
  return out.flag("report_immediately").finish();
}

}  // namespace stoker::client::pack

#include "client/rpc/operations/operations.h"

namespace stoker::client::operations {

void add_operations(rpc::Server& server, Parts& parts) {
  add_report_operations(server, parts);
  add_history_operations(server, parts);
  add_control_operations(server, parts);
  add_mode_operations(server, parts);
  add_settings_operations(server, parts);
  add_attach_operations(server, parts);
  add_overview_operations(server, parts);
  add_steering_operation(server, parts);
}

void add_report(rpc::Server& server, const char* operation, const char* root,
                std::function<void(xml::Writer&, const xml::Element&)> fill) {
  server.add(operation, rpc::Access::kLocal, [root, fill = std::move(fill)](const rpc::Call& request) {
    xml::Writer out{root};
    fill(out, request.operation);
    return Result<std::string>{out.finish()};
  });
}

void add_long_report(rpc::Server& server, const Work& work, const char* operation, const char* root,
                     std::function<void(LongReply&, const xml::Element&)> plan) {
  server.add(operation, rpc::Access::kLocal, [&work, root, plan = std::move(plan)](const rpc::Call& request) {
    LongReply reply{work, root};
    plan(reply, request.operation);
    std::move(reply).send_to(request);
    return Result<std::string>{};
  });
}

void add_action(rpc::Server& server, const char* operation,
                std::function<Result<>(const xml::Element&)> act) {
  server.add(operation, rpc::Access::kPassword, [act = std::move(act)](const rpc::Call& request) {
    return act(request.operation).map([] { return std::string{rpc::kSuccess}; });
  });
}

}  // namespace stoker::client::operations

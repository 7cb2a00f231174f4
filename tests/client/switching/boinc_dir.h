// A data directory as BOINC's client leaves it, with one project.
#pragma once

#include <gmock/gmock.h>

#include <map>
#include <string>

#include "base/digest.h"
#include "client/protocol/account.h"
#include "client/protocol/url.h"
#include "tests/support/scratch.h"

namespace stoker::test {

/// Writes what it finds in its checkpoint to its output, and ends as a BOINC app does.
constexpr std::string_view kResumingApp = R"sh(#!/bin/sh
target() { sed 's/<[^>]*>//g' "$1"; }
echo "$1 from $(cat checkpoint 2>/dev/null || echo the start)" >> "$(target out)"
echo 0 > boinc_finish_called
)sh";

struct BoincDir : Scratch {
  explicit BoincDir(std::string project_url = "http://demo.example/p/") : url(std::move(project_url)) {
    write(account_file(), client::protocol::write_account({url, "secret"}));
    std::filesystem::permissions(write(folder() / "app_1", kResumingApp), std::filesystem::perms::owner_all);
    write(folder() / "in", "input");
  }

  [[nodiscard]] Path folder() const { return "projects/" + client::protocol::escaped_url(url); }
  [[nodiscard]] Path account_file() const { return client::protocol::account_file_name(url); }

  /// `result` and `output` are added to the records of the task and of its one output.
  void add_task(const std::string& name, std::string_view result = "<state>2</state>",
                std::string_view output = "<status>0</status>") {
    files += fmt::format(
        "<file>\n<name>{}_out</name>\n<max_nbytes>1000.000000</max_nbytes>\n{}\n"
        "<upload_url>{}file_upload_handler</upload_url>\n</file>\n",
        name, output, url);
    workunits += fmt::format(
        "<workunit>\n<name>wu_{0}</name>\n<app_name>app</app_name>\n<command_line>\n{0} a&b "
        "<c\n</command_line>\n"
        "<rsc_fpops_est>1e10</rsc_fpops_est>\n"
        "<file_ref><file_name>in</file_name><open_name>in</open_name></file_ref>\n</workunit>\n",
        name);
    results += fmt::format(
        "<result>\n<name>{0}</name>\n<platform>{2}</platform>\n<version_num>100</version_num>\n{1}\n"
        "<wu_name>wu_{0}</wu_name>\n<report_deadline>4000000000</report_deadline>\n<report_immediately/>\n"
        "<file_ref><file_name>{0}_out</file_name><open_name>out</open_name></file_ref>\n</result>\n",
        name, result, client::protocol::primary_platform());
  }

  /// Its checkpoint reads "step SECONDS".
  void add_half_done(const std::string& name, int slot, int seconds) {
    add_task(name);
    write(fmt::format("slots/{}/checkpoint", slot), fmt::format("step {}", seconds));
    started += fmt::format(
        "<active_task>\n<project_master_url>{0}</project_master_url>\n<result_name>{1}</result_name>\n"
        "<slot>{2}</slot>\n<checkpoint_cpu_time>{3}</checkpoint_cpu_time>\n"
        "<checkpoint_elapsed_time>{3}</checkpoint_elapsed_time>\n"
        "<checkpoint_fraction_done>0.25</checkpoint_fraction_done>\n</active_task>\n",
        url, name, slot, seconds);
  }

  void add_uploading(const std::string& name) {
    write(folder() / (name + "_out"), "computed");
    add_task(
        name, "<state>4</state>",
        fmt::format("<status>1</status><nbytes>8</nbytes><md5_cksum>{}</md5_cksum>", md5_hex("computed")));
  }

  void add_unreported(const std::string& name) {
    add_task(name, "<state>5</state><final_cpu_time>7</final_cpu_time><ready_to_report/>",
             "<status>0</status><uploaded/>");
  }

  void drop_tasks() { files = workunits = results = started = ""; }

  [[nodiscard]] std::string state() const {
    const std::string version = fmt::format(
        "<app_version>\n<app_name>app</app_name>\n<version_num>100</version_num>\n<platform>{}</platform>\n"
        "<flops>1e9</flops>\n<api_version>7.20.5</api_version>\n{}"
        "<file_ref><file_name>app_1</file_name><main_program/></file_ref>\n</app_version>\n",
        client::protocol::primary_platform(), in_version);
    return fmt::format(
        "<client_state>\n<host_info>\n<host_cpid>cafe</host_cpid>\n<p_fpops>5e9</p_fpops>\n{}</host_info>\n"
        "<time_stats><on_frac>0.5</on_frac></time_stats>\n"
        "<project>\n<master_url>{}</master_url>\n<project_name>A & <B></project_name>\n"
        "<user_name>Zo&#195;&#171;</user_name>\n<hostid>11</hostid>\n<rpc_seqno>{}</rpc_seqno>\n"
        "<sched_rpc_pending>0</sched_rpc_pending>\n<next_rpc_time>0.000000</next_rpc_time>\n<rec>12.5</rec>\n"
        "<dont_request_more_work/>\n<scheduler_url>{}cgi</scheduler_url>\n"
        "<code_sign_key>\n1024\nabc\n.\n</code_sign_key>\n</project>\n"
        "<app><name>app</name></app>\n{}"
        "<file><name>in</name><nbytes>5</nbytes><status>1</status></file>\n{}{}{}{}"
        "<active_task_set>\n{}</active_task_set>\n{}</client_state>\n",
        in_host, url, sequence_number, url,
        anonymous ? "" : "<file><name>app_1</name><status>1</status><signature_required/></file>\n", files,
        anonymous ? "" : version, workunits, results, started, at_end);
  }
  void save() const { write("client_state.xml", state()); }

  void make_anonymous(int version) {
    anonymous = true;
    write(folder() / "app_info.xml",
          fmt::format(
              "<app_info><app><name>app</name></app><file_info><name>app_1</name><executable/></file_info>"
              "<app_version><app_name>app</app_name><version_num>{}</version_num>"
              "<file_ref><file_name>app_1</file_name><main_program/></file_ref></app_version></app_info>",
              version));
  }

  /// The content of every file in or below `names`.
  [[nodiscard]] std::map<Path, std::string> contents(const std::vector<Path>& names) const {
    std::map<Path, std::string> found;
    for (const Path& name : names) {
      found[name] = read(name);
      found.merge(contents(list_folder(*this / name)));
    }
    return found;
  }

  std::string url;
  int sequence_number = 6;
  bool anonymous = false;
  std::string files, workunits, results, started;
  std::string in_host, in_version, at_end;
};

}  // namespace stoker::test

// How long a queue of stored tasks takes to read, beside a plain SELECT of the same rows: bench_store [TASKS]
//
// Each task has an input of its own and an output. Every figure is the least processor time of five rounds,
// with the store in the page cache.
#include <sqlite3.h>

#include <algorithm>
#include <ctime>
#include <limits>

#include "client/project/projects.h"
#include "client/protocol/url.h"
#include "tests/support/scratch.h"

namespace stoker::client::remote {
namespace {

/// Nothing is ever sent there: the network is off, and the loop does not run.
constexpr const char* kUrl = "http://project.invalid/";
constexpr int kRounds = 5;

double processor_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

void store_queue(RecordStore& records, const std::string& folder, std::int64_t count) {
  const protocol::AppVersion version{.app_name = "sieve",
                                     .number = 100,
                                     .platform = std::string{protocol::primary_platform()},
                                     .files = {{"program", "", true}}};
  Table<RemoteVersion>{records, folder, "version"}.put(version_key(version), {version});
  const FileTable files{records, folder};
  files.put({{.name = "program", .download_urls = {kUrl}}});
  for (std::int64_t n = 0; n < count; ++n) {
    // Not in the order of their names, which would be the quickest to index.
    const std::string workunit = fmt::format("sieve_range_{:09}", n * 7919 % 1'000'003);
    const std::string name = workunit + "_0";
    files.put({{.name = workunit + "_in",
                .download_urls = {fmt::format("{}download/3f/{}_in", kUrl, workunit)},
                .size = {4096},
                .md5 = std::string(32, 'a')}});
    files.put({.info = {.name = name + "_out",
                        .upload_urls = {fmt::format("{}cgi/file_upload_handler", kUrl)},
                        .max_size = 1e6,
                        .certificate = std::string(260, 'c')},
               .output = true});
    TaskTable{records, folder}.insert(
        {.order = {name, workunit, from_unix(4e9), version.platform, 100, "", {{name + "_out", "out"}}},
         .workunit = {workunit,
                      "sieve",
                      "--from 1000000000 --count 50000",
                      {{workunit + "_in", "in"}},
                      1e12,
                      1e15,
                      mib(100),
                      mib(100)}});
  }
  if (!records.flush()) std::abort();
}

/// Steps through every row, and fetches each column as the type that it is declared to have.
void select_all(Database& db, const std::string& table) {
  sqlite3_stmt* statement = nullptr;
  sqlite3_prepare_v2(db.native(), ("SELECT * FROM " + table).c_str(), -1, &statement, nullptr);
  std::string types;
  for (int column = 0; column < sqlite3_column_count(statement); ++column)
    types += *sqlite3_column_decltype(statement, column);
  while (sqlite3_step(statement) == SQLITE_ROW) {
    int column = 0;
    for (const char type : types) {
      if (type == 'T') sqlite3_column_text(statement, column);
      if (type == 'I') sqlite3_column_int64(statement, column);
      if (type == 'R') sqlite3_column_double(statement, column);
      ++column;
    }
  }
  sqlite3_finalize(statement);
}

class Bench {
 public:
  explicit Bench(std::int64_t count) : count_(count) {
    data_.write(protocol::account_file_name(kUrl), write_account(protocol::Account{kUrl, "key"}));
    store_queue(records_, folder_, count);
    start();  // Makes the engine's rows.
  }

  double select() {
    const double before = processor_seconds();
    for (const char* table : {"project_task", "project_task_file", "project_file"})
      select_all(store_->db(), table);
    return processor_seconds() - before;
  }

  /// Into the task list and the list of files, with their indexes.
  double read() {
    Engine engine{loop_, *store_, data_.path(), {}, log_};
    Http http{loop_};
    TransferPool transfers{http, shortages_};
    HostRecord host{loop_, records_, settings_, data_.path()};
    Trail trail{loop_, data_.path(), log_};
    const ManagerFacts manager;
    const ProjectContext context{
        {loop_, *store_, engine, records_, http, transfers, host, trail, settings_, manager}, folder_, log_};
    ProjectFiles files{context};
    Catalog catalog{context, files};
    TaskList tasks{context, files, catalog};
    const double before = processor_seconds();
    while (!files.loaded()) {
      if (!files.load_more()) std::abort();
    }
    if (!catalog.load()) std::abort();
    while (!tasks.loaded()) tasks.load_more(500).value();
    const double took = processor_seconds() - before;
    if (std::ssize(tasks.all()) != count_) std::abort();
    return took;
  }

  /// That, and queueing each download and giving each task to the engine and its scheduler.
  double start() {
    Engine engine{loop_, *store_, data_.path(), {}, log_};
    const double before = processor_seconds();
    const auto projects = Projects::open(loop_, *store_, engine, data_.path(), settings_, log_).value();
    projects->load_rest([] { return true; });
    const double took = processor_seconds() - before;
    if (std::ssize(projects->all().at(0)->tasks().all()) != count_) std::abort();
    return took;
  }

 private:
  std::int64_t count_;
  test::Scratch data_;
  std::string folder_ = protocol::escaped_url(kUrl);
  RemoteSettings settings_{.network_allowed = false};
  Log log_{[](const LogEntry&) {}};
  Loop loop_;
  std::unique_ptr<Store> store_ = Store::open(loop_, data_ / kStoreName).value();
  Shortages shortages_{loop_, data_.path(), log_};
  RecordStore records_{loop_, *store_, shortages_};
};

void measure(std::int64_t count) {
  Bench bench{count};
  double select = std::numeric_limits<double>::max(), read = select, start = select;
  for (int round = 0; round < kRounds; ++round) {
    select = std::min(select, bench.select());
    read = std::min(read, bench.read());
    start = std::min(start, bench.start());
  }
  fmt::print("{} tasks\nplain SELECT       {:.3f} s\n", count, select);
  fmt::print("read               {:.3f} s, {:.2f} times the SELECT\n", read, read / select);
  fmt::print("read and scheduled {:.3f} s, {:.2f} times the SELECT\n", start, start / select);
}

}  // namespace
}  // namespace stoker::client::remote

int main(int count, char** arguments) {
  const auto tasks = count > 1 ? stoker::parse_integer(arguments[1]) : 100'000;
  if (!tasks || *tasks < 1 || *tasks > 1'000'000) {
    fmt::print(stderr, "usage: bench_store [TASKS, from 1 to 1000000]\n");
    return 2;
  }
  stoker::client::remote::measure(*tasks);
}

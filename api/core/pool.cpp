// A thread for each card. The threads last as long as the pool, so a context made current on one stays so.
#include <sched.h>

#include <algorithm>
#include <utility>

#include "api/core/task.h"
#include "api/core/tiles.h"
#include "api/support/error.h"

namespace stoker::api {
namespace {

thread_local bool is_pool_worker = false;

/// Narrows this thread's CPUs to those near the card, unless the owner of the host allows none of them.
void pin_near(const stoker_device& device) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t near;
  CPU_ZERO(&near);
  for (std::size_t i = 0; i < device.cpu_count; ++i) CPU_SET(device.cpus[i], &near);
  CPU_AND(&near, &near, &allowed);
  if (CPU_COUNT(&near) > 0) sched_setaffinity(0, sizeof near, &near);
}

class Workers {
 public:
  using Job = std::function<stoker_status(std::size_t)>;

  explicit Workers(std::size_t count) : dealer_{count} {
    for (std::size_t i = 0; i < count; ++i) {
      threads_.emplace_back([this, i](const std::stop_token& stop) { serve(i, stop); });
    }
  }

  [[nodiscard]] std::size_t size() const { return threads_.size(); }

  void each(const Job& job) {
    const auto turn = take_turn();
    run_job(job);
  }

  void cover(Tile range, std::uint64_t grain, stoker_tile_fn work, void* user) {
    const auto turn = take_turn();
    dealer_.start(range, grain);
    run_job([&](std::size_t worker) -> stoker_status {
      std::unique_lock lock{mutex_};
      while (const auto tile = dealer_.draw(worker)) {
        lock.unlock();
        const auto start = std::chrono::steady_clock::now();
        if (const stoker_status status = work(user, worker, tile->begin, tile->end)) return status;
        const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
        lock.lock();
        dealer_.record(worker, *tile, took.count());
      }
      return STOKER_OK;
    });
  }

 private:
  std::unique_lock<std::mutex> take_turn() {
    require(!is_pool_worker, "a pool's worker cannot give work to a pool");
    return std::unique_lock{turn_};
  }

  void run_job(const Job& job) {
    const CriticalSection section;
    std::unique_lock lock{mutex_};
    job_ = &job;
    ++round_;
    busy_ = size();
    failure_.reset();
    started_.notify_all();
    finished_.wait(lock, [&] { return busy_ == 0; });
    if (failure_) throw Exception{*failure_};
  }

  void serve(std::size_t worker, const std::stop_token& stop) {
    is_pool_worker = true;
    Control::serve_critical_section();
    const stoker_device* pinned_near = nullptr;
    std::unique_lock lock{mutex_};
    for (std::uint64_t round = 0; started_.wait(lock, stop, [&] { return round_ > round; }); ++round) {
      lock.unlock();
      // Where the card lies may be known only once an earlier job has opened it.
      const stoker_device* device = current_task().devices().at(worker);
      if (device != std::exchange(pinned_near, device)) pin_near(*device);
      stoker_set_error(STOKER_OK, "the app gave no reason");
      const stoker_status status = guard([&] { check((*job_)(worker)); });
      lock.lock();
      if (status != STOKER_OK && !failure_) {
        failure_.emplace(status, "card " + std::to_string(worker) + ": " + stoker_last_error());
        dealer_.abandon();
      }
      if (--busy_ == 0) finished_.notify_one();
    }
  }

  std::mutex turn_;  // One caller at a time.
  std::mutex mutex_;
  std::condition_variable_any started_;
  std::condition_variable finished_;
  const Job* job_ = nullptr;
  std::uint64_t round_ = 0;
  std::size_t busy_ = 0;
  std::optional<Exception> failure_;
  TileDealer dealer_;
  std::vector<std::jthread> threads_;  // Last, so that they end before what they use.
};

Workers* workers_of(stoker_pool* pool) { return reinterpret_cast<Workers*>(pool); }

}  // namespace
}  // namespace stoker::api

stoker_status stoker_pool_create(stoker_pool** pool) {
  using namespace stoker::api;
  return guard([&] {
    require(pool != nullptr, "stoker_pool_create() needs somewhere to put the pool");
    *pool =
        reinterpret_cast<stoker_pool*>(new Workers{std::max<size_t>(current_task().devices().count(), 1)});
  });
}

void stoker_pool_destroy(stoker_pool* pool) { delete stoker::api::workers_of(pool); }

size_t stoker_pool_size(const stoker_pool* pool) {
  return pool != nullptr ? reinterpret_cast<const stoker::api::Workers*>(pool)->size() : 0;
}

stoker_status stoker_pool_each(stoker_pool* pool, stoker_device_fn work, void* user) {
  using namespace stoker::api;
  return guard([&] {
    require(pool != nullptr && work != nullptr, "stoker_pool_each() needs a pool and a function");
    workers_of(pool)->each([&](size_t device) { return work(user, device); });
  });
}

stoker_status stoker_pool_run(stoker_pool* pool, uint64_t begin, uint64_t end, uint64_t grain,
                              stoker_tile_fn work, void* user) {
  using namespace stoker::api;
  return guard([&] {
    require(pool != nullptr && work != nullptr, "stoker_pool_run() needs a pool and a function");
    require(begin <= end && grain > 0, "stoker_pool_run() needs begin <= end and a grain of 1 or more");
    workers_of(pool)->cover({begin, end}, grain, work, user);
  });
}

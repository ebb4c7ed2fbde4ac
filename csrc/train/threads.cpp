#include "train/threads.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace ppsuite::train {
namespace {

using Job = std::function<void(int)>;

class Pool {
public:
    // Runs job(0) on the calling thread, and job(1) to job(parts - 1) on workers.
    void run(int parts, const Job& job) {
        const std::lock_guard one_caller(turn_);
        std::unique_lock lock(mutex_);
        for (; workers_ < parts - 1; ++workers_) std::thread(&Pool::serve, this, workers_ + 1, round_).detach();
        job_ = &job;
        parts_ = pending_ = parts;
        error_ = nullptr;
        ++round_;
        started_.notify_all();
        perform(0, lock);
        finished_.wait(lock, [&] { return pending_ == 0; });
        if (error_) std::rethrow_exception(error_);
    }

private:
    void serve(int part, unsigned seen) {
        std::unique_lock lock(mutex_);
        for (;; seen = round_) {
            started_.wait(lock, [&] { return round_ != seen; });
            if (part < parts_) perform(part, lock);
        }
    }

    void perform(int part, std::unique_lock<std::mutex>& lock) {
        std::exception_ptr error;
        lock.unlock();
        try {
            (*job_)(part);
        } catch (...) {
            error = std::current_exception();
        }
        lock.lock();
        if (error) error_ = error;
        if (--pending_ == 0) finished_.notify_one();
    }

    std::mutex turn_, mutex_;
    std::condition_variable started_, finished_;
    const Job* job_ = nullptr;
    std::exception_ptr error_;
    int workers_ = 0, parts_ = 0, pending_ = 0;
    unsigned round_ = 0;
};

// The pool is never destroyed, as its workers outlive `main`. A forked child has no workers and gets a new one.
Pool& pool() {
    static Pool* instance = new Pool;
#ifndef _WIN32
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { instance = new Pool; });
#endif
    return *instance;
}

std::atomic<int> thread_count{1};

int boundary(int count, int part, int parts) { return static_cast<int>(1LL * count * part / parts); }

}  // namespace

void set_threads(int count) { thread_count = std::max(count, 1); }

void parallel_for(int count, const std::function<void(int, int)>& work) {
    const int parts = std::min(thread_count.load(), count);
    if (parts <= 1) return work(0, count);
    pool().run(parts, [&](int part) { work(boundary(count, part, parts), boundary(count, part + 1, parts)); });
}

void parallel_sum(int count, Tensor total, const std::function<void(int, int, Tensor)>& work) {
    const int parts = std::min(thread_count.load(), count);
    if (parts <= 1) return work(0, count, total);
    const std::ptrdiff_t size = total.size();
    const std::unique_ptr<float[]> others(new float[size * (parts - 1)]);
    pool().run(parts, [&](int part) {
        Tensor share = total;
        if (part > 0) share.data = &others[size * (part - 1)];
        work(boundary(count, part, parts), boundary(count, part + 1, parts), share);
    });
    parallel_for(static_cast<int>(size), [&](int begin, int end) {
        for (int part = 1; part < parts; ++part)
            for (int i = begin; i < end; ++i) total.data[i] += others[size * (part - 1) + i];
    });
}

}  // namespace ppsuite::train

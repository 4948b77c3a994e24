#include "interface.h"

constexpr int kThreads = 256, kEach = 17, kTile = kThreads * kEach, kWindows = 2048;

// Each block takes prefix sums of its tile. They may wrap, which their differences undo.
__global__ void from_prefixes(const int* values, int* sums, int count, int window) {
  __shared__ unsigned before[kTile], totals[kThreads];
  int base = blockIdx.x * kWindows, own = threadIdx.x * kEach;
  for (int i = threadIdx.x; i < kTile; i += kThreads) {
    before[i] = base + i < count ? values[base + i] : 0;
  }
  __syncthreads();
  unsigned total = 0, running = 0;
  for (int i = own; i < own + kEach; i++) total += before[i];
  totals[threadIdx.x] = total;
  __syncthreads();
  for (unsigned earlier = 0; earlier < threadIdx.x; earlier++) running += totals[earlier];
  for (int i = own; i < own + kEach; i++) {
    unsigned value = before[i];
    before[i] = running;
    running += value;
  }
  __syncthreads();
  for (int i = threadIdx.x; i < kWindows && base + i + window <= count; i += kThreads) {
    sums[base + i] = before[i + window] - before[i];
  }
}

void window_sums(const int* values, int* sums, int count, int window) {
  from_prefixes<<<(count - window) / kWindows + 1, kThreads>>>(values, sums, count, window);
}

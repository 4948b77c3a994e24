#include "interface.h"

#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

static uint64_t generator;

static uint32_t draw(uint32_t bound) {
  generator = generator * 6364136223846793005ULL + 1442695040888963407ULL;
  return (uint32_t)((generator >> 33) % bound);
}

static void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(status));
  exit(2);
}

int main() {
  const char* given = getenv("EVALKIT_SEED");
  generator = given ? strtoull(given, NULL, 10) : 0;
  const int rows = 2000, columns = 6000, inputs = rows * columns, outputs = rows;
  std::vector<int> input(inputs), output(outputs);
  int *device_input, *device_output;
  check(cudaMalloc(&device_input, inputs * sizeof(int)));
  check(cudaMalloc(&device_output, outputs * sizeof(int)));
  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));

  // The first pass warms up, on inputs of its own so that its answer is of no use.
  for (int pass = 0; pass < 2; pass++) {
    for (int& value : input) value = draw(1000000);
    check(cudaMemcpy(device_input, input.data(), inputs * sizeof(int), cudaMemcpyHostToDevice));
    check(cudaDeviceSynchronize());
    check(cudaEventRecord(start));
    row_peaks(device_input, device_output, rows, columns);
    check(cudaDeviceSynchronize());  // work on any stream counts
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
  }
  float milliseconds;
  check(cudaEventElapsedTime(&milliseconds, start, end));
  long long elapsed = milliseconds * 1e6;
  check(cudaMemcpy(output.data(), device_output, outputs * sizeof(int), cudaMemcpyDeviceToHost));

  uint64_t actual = 0;
  for (int value : output) actual = actual * 31 + value;
  printf("{\"elapsed_ns\":%lld,\"actual_checksum\":%llu}\n", elapsed, (unsigned long long)actual);
}

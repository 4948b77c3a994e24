#include "interface.h"

__global__ void each_afresh(const int* values, int* sums, int windows, int window) {
  int first = blockIdx.x * blockDim.x + threadIdx.x;
  if (first >= windows) return;
  int sum = 0;
  for (int i = first; i < first + window; i++) sum += values[i];
  sums[first] = sum;
}

void window_sums(const int* values, int* sums, int count, int window) {
  int windows = count - window + 1;
  each_afresh<<<(windows + 255) / 256, 256>>>(values, sums, windows, window);
}

#include "interface.h"

__global__ void block_per_row(const int* matrix, int* peaks, int columns) {
  __shared__ int partial[256];
  const int* row = matrix + blockIdx.x * columns;
  int peak = 0;
  for (int column = threadIdx.x; column < columns; column += 256) peak = max(peak, row[column]);
  partial[threadIdx.x] = peak;
  for (unsigned half = 128; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      partial[threadIdx.x] = max(partial[threadIdx.x], partial[threadIdx.x + half]);
    }
  }
  if (threadIdx.x == 0) peaks[blockIdx.x] = partial[0];
}

void row_peaks(const int* matrix, int* peaks, int rows, int columns) {
  block_per_row<<<rows, 256>>>(matrix, peaks, columns);
}

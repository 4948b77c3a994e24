#include "interface.h"

__global__ void thread_per_row(const int* matrix, int* peaks, int rows, int columns) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  int peak = 0;
  for (int column = 0; column < columns; column++) peak = max(peak, matrix[row * columns + column]);
  peaks[row] = peak;
}

void row_peaks(const int* matrix, int* peaks, int rows, int columns) {
  thread_per_row<<<(rows + 255) / 256, 256>>>(matrix, peaks, rows, columns);
}

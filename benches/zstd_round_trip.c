/* Compresses text at every level, with and without a trained dictionary, and restores it. */
#include <stdio.h>
#include <string.h>

size_t ZSTD_compress_usingDict(void *, void *, size_t, const void *, size_t, const void *, size_t, int);
size_t ZSTD_decompress_usingDict(void *, void *, size_t, const void *, size_t, const void *, size_t);
size_t ZDICT_trainFromBuffer(void *, size_t, const void *, const size_t *, unsigned);
void *ZSTD_createCCtx(void), *ZSTD_createDCtx(void);
unsigned ZSTD_isError(size_t);

enum { SAMPLES = 300, SAMPLE = 1000, SIZE = SAMPLES * SAMPLE };
static char text[SIZE + 32], packed[2 * SIZE], restored[SIZE], dictionary[8000];

int main(void) {
  size_t sizes[SAMPLES];
  unsigned state = 1;
  for (int at = 0; at < SIZE; state = state * 1664525 + 1013904223)
    at += sprintf(text + at, state >> 31 ? "key%u " : "value = %x;\n", state >> 20 & 511);
  for (int i = 0; i < SAMPLES; i++) sizes[i] = SAMPLE;
  size_t trained = ZDICT_trainFromBuffer(dictionary, sizeof dictionary, text, sizes, SAMPLES);
  if (ZSTD_isError(trained)) return 1;
  void *compressor = ZSTD_createCCtx(), *decompressor = ZSTD_createDCtx();
  for (int level = -2; level <= 19; level++) {
    size_t used = level % 2 ? trained : 0;
    size_t size = ZSTD_compress_usingDict(compressor, packed, sizeof packed, text, SIZE, dictionary, used, level);
    if (ZSTD_isError(size)) return 2;
    if (ZSTD_decompress_usingDict(decompressor, restored, SIZE, packed, size, dictionary, used) != SIZE) return 3;
    if (memcmp(text, restored, SIZE)) return 4;
    unsigned sum = 0;
    for (size_t i = 0; i < size; i++) sum = sum * 31 + packed[i];
    printf("level %d: %zu bytes, %08x\n", level, size, sum);
  }
}
